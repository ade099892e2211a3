"""The arguments of `guard`, read and checked."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from gateway.policy.loading import load_settings
from gateway.policy.problems import ConfigError, Problem
from gateway.policy.settings import Settings
from gateway.runtime.tenants import TenantPlan, plan_tenants
from gateway.vendors.transports.libraries.library import Library

# Every tenant has a vendor's URL. Nothing is ever sent to this one.
_NO_UPSTREAM = "http://library.invalid"


class Setup(NamedTuple):
    settings: Settings
    plan: TenantPlan
    has_admin: bool
    has_data_dir: bool
    """Whether one was given, as an argument or a variable."""

    @property
    def names_an_index(self) -> bool:
        return self.has_data_dir or self.settings.redis is not None

    @property
    def tenant(self) -> str:
        return self.plan.loaded.policy.tenant


def read_setup(library: Library, given: Mapping[str, str | os.PathLike[str] | None]) -> Setup:
    """Arguments beat `MEMWARDEN_*` variables, as flags do. Raises ConfigError."""
    profile = library.profile
    flags = {name: os.fspath(value) for name, value in given.items() if value is not None}
    settings = load_settings(None, {**flags, "profile": profile, "upstream": _NO_UPSTREAM, "listen": "127.0.0.1:0"})
    has_data_dir = "data_dir" in settings.model_fields_set
    # The program may change its working directory. A variable would confirm the move of every store in the process.
    own = {"data_dir": settings.data_dir.resolve(), "moved_from": flags.get("moved_from"), "workers": 1}
    settings = settings.model_copy(update=own)
    plan, *others = plan_tenants(settings)
    if others:
        raise ConfigError([Problem(None, None, "policy", "has several tenants; give the file of this store's own")])
    if plan.profile.name != profile:
        message = f"is {plan.profile.name}, but this library needs {profile}"
        raise ConfigError([Problem(plan.loaded.source, None, "upstream.profile", message)])
    plan = plan._replace(profile=library.adapted(plan.profile))
    return Setup(settings, plan, "admin_listen" in flags, has_data_dir)
