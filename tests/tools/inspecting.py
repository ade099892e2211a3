import yaml

from gateway.policy.settings import Limits, Timeouts
from gateway.tools.inspection.inspection import Inspection
from gateway.vendors.lint.review import examples_path, load_examples
from gateway.vendors.profile.model import load_profile, profile_path
from gateway.vendors.transports.http.transport import HttpTransport


async def inspected(url, profile, credential, wait, **pinned):
    transport = HttpTransport(url, None, Timeouts(check=30), Limits())
    inspection = Inspection(
        load_profile(str(profile)), transport, credential, wait, load_examples(str(profile)), pinned
    )
    try:
        await inspection.run()
        await inspection.cleanup.run()
    finally:
        await transport.close()
    return inspection


def card(inspection):
    """Of the first kind that was tested."""
    tested = [finding for finding in inspection.findings if finding.check != "all"]
    return {each.check: f"{each.grade} {each.result}" for each in tested if each.kind == tested[0].kind}


def faults(inspection):
    """But for the routes, whose verdicts repeat what the other rows find."""
    return {each.check for each in inspection.findings if each.grade == "fault" and not each.check.startswith("route ")}


def profile_errors(inspection):
    return [finding.profile_error for finding in inspection.findings if finding.profile_error]


def altered(directory, name, change):
    """A shipped profile and its examples in files, after `change` has had its first kind. Routes are under `routes`."""
    profile = yaml.safe_load(profile_path(name).read_text())
    kind = next(iter(profile["kinds"].values()))
    kind["routes"] = {route["match"]: route for route in profile["routes"]}
    change(kind)
    del kind["routes"]
    (directory / "altered.examples.yaml").write_text(examples_path(name).read_text())
    path = directory / "altered.yaml"
    path.write_text(yaml.safe_dump(profile, sort_keys=False))
    return path
