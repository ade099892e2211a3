"""The settings, profile and policy of a run, read as the gateway reads a user's files."""

import json
import tempfile
from functools import cache
from pathlib import Path

import yaml

from gateway.policy.loading import load_policies
from gateway.policy.settings import Settings
from gateway.runtime.tenants import TenantPlan
from gateway.vendors.profile.model import Profile, profile_path
from tests.simulation.history import CLOCK_SKEW, LEASE, PROOF_DEADLINE, RECHECKS, REPLY_DEADLINE, preset_of

TENANT = "simulated"
SETTINGS = Settings(ephemeral=True, timeouts={"lease": LEASE, "index": 1})
# Nothing connects to it: the transport is handed in.
_NOWHERE = "http://vendor.invalid"


@cache
def _profile(shape):
    path = Path(__file__).with_name("profiles") / shape.profile
    profile = yaml.load((path if path.suffix else profile_path(shape.profile)).read_text(), yaml.CSafeLoader)
    shape.adjust(profile)
    return Profile.model_validate(profile)


@cache
def _policy(options, more):
    policy = json.loads(more) | {
        "tenant": TENANT,
        "reply_deadline": REPLY_DEADLINE,
        "proof_deadline": PROOF_DEADLINE,
        "writes": {"clock_skew": CLOCK_SKEW, "probe": "always" if "probe_always" in options else "sensitive"},
        "forgets": {"rechecks": RECHECKS, "at_vendor": "delete" if "delete_at_vendor" in options else "rewrite"},
    }
    policy["extends"] = preset_of(options)
    if "strict" in options:
        del policy["writes"]["probe"]
    if "exclusive" in options:
        policy["exclusive"] = True
    if "cascade" in options:
        policy["forgets"]["derived"] = "cascade"
    if "closed_graph" in options:
        policy["references"] = {"lazy": False, "audit": False, "index_complete": True}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "policy.yaml")).write_text(json.dumps(policy))
        return load_policies(str(file), default_upstream=_NOWHERE)[0]


def tenant_plan(shape, options):
    return TenantPlan(_policy(options, json.dumps(shape.policy(options))), _profile(shape), _NOWHERE, None)
