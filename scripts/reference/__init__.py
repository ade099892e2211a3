"""The parts of the manual that are made from the code. `python -m scripts.reference` brings them up to date.

A page asks for one with `<!-- generated: NAME -->` and `<!-- end -->`, each on a line of its own.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from gateway.policy.schemas import MODELS, schema_of
from gateway.vendors.profile.schema import profile_schema
from scripts.reference import commands, keys, lists, profiles

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?ms)^(<!-- generated: ([\w-]+) -->\n).*?^<!-- end -->$")
PARTS: dict[str, Callable[[], Iterable[str]]] = {
    "commands": commands.commands,
    "settings": partial(keys.keys, MODELS["settings"]),
    "policy": partial(keys.keys, MODELS["policy"]),
    "presets": keys.presets,
    "profile-keys": profiles.profile_keys,
    "selector-functions": profiles.selector_functions,
    "reasons": lists.reasons,
    "metrics": lists.metrics,
    "admin-routes": lists.admin_routes,
    "simulator-routes": lists.simulator_routes,
    "faults": lists.faults,
    "inspections": lists.inspections,
    "comparisons": lists.comparisons,
}


def _filled(block: re.Match[str]) -> str:
    return block[1] + "\n" + "\n".join(PARTS[block[2]]()).strip() + "\n\n<!-- end -->"


def current_files() -> dict[Path, str]:
    """What each page with a generated part, and each JSON Schema, should hold."""
    pages = {page: page.read_text() for page in sorted((ROOT / "docs").rglob("*.md"))}
    files = {page: BLOCK.sub(_filled, text) for page, text in pages.items() if BLOCK.search(text)}
    schemas = {name: schema_of(model) for name, model in MODELS.items()} | {"profile": profile_schema()}
    return files | {
        ROOT / f"config/schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n"
        for name, schema in schemas.items()
    }
