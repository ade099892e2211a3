import secrets
import signal
import sys

from tests.twins.runs import STORES, parser, run


def first_seed(options):
    """A fresh one for each store, since a seed gives LangGraph's three stores the same programs."""
    return secrets.randbelow(10**9) if options.seed is None else options.seed


signal.signal(signal.SIGTERM, signal.default_int_handler)
options = parser().parse_args()
stores, failed = options.store or list(STORES), []
shared = ["--minutes", options.minutes / len(stores), "--programs", options.programs, "--shrinks", options.shrinks]
shared += ["--log"] if options.log else []
for store in stores:
    programs = ["--replay", *options.replay] if options.replay else ["--seed", first_seed(options)]
    if run(store, *shared, *programs):
        failed.append(store)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}. docs/twins.md says how to replay a finding.")
