import yaml

from gateway.vendors.profile.model import profile_path


def reference_with(directory, bulk_action=None, **kind):
    """The reference profile as a file, with some keys of its kind replaced."""
    profile = yaml.safe_load(profile_path("reference").read_text())
    profile["kinds"]["memory"].update(kind)
    if bulk_action:
        next(route for route in profile["routes"] if route["action"] == "bulk_forget")["action"] = bulk_action
    path = directory / "profile.yaml"
    path.write_text(yaml.safe_dump(profile, sort_keys=False))
    return path
