import secrets
import signal
import sys

from tests.twins.runs import STORES, parser, run

signal.signal(signal.SIGTERM, signal.default_int_handler)
options = parser().parse_args()
stores = options.store or list(STORES)
seed = secrets.randbelow(10**9) if options.seed is None else options.seed
shared = ["--minutes", options.minutes / len(stores), "--programs", options.programs, "--shrinks", options.shrinks]
shared += ["--replay", *options.replay] if options.replay else ["--seed", seed]
shared += ["--log"] if options.log else []
failed = [store for store in stores if run(store, *shared)]
if failed:
    sys.exit(f"Failed: {', '.join(failed)}. docs/twins.md says how to replay a finding.")
