"""What can be checked of every page without running it."""

import re

import pytest
import yaml

from gateway.policy.loading import load_policies
from gateway.vendors.profile.model import shipped_profiles
from scripts.reference import BLOCK, PARTS, current_files
from scripts.reference.commands import leaf_commands
from tests.docs.pages import FENCE, PAGES, ROOT, blocks_of, name_of
from tests.vendors.dialects import DIALECTS

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def test_the_reference_and_the_schemas_are_current():
    stale = [name_of(path) for path, text in current_files().items() if path.read_text() != text]
    assert stale == [], "run: make reference, or python -m scripts.reference"


def test_each_generated_part_is_on_one_page():
    assert sorted(name for page in PAGES for _, name in BLOCK.findall(page.read_text())) == sorted(PARTS)


def links_in(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", FENCE.sub("", page.read_text())):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    broken = [
        link for link in links_in(page) if not link[0].exists() or (link[1] and link[1] not in anchors_in(link[0]))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {path for path, _ in links_in(ROOT / "README.md")} == {ROOT / "README.md"}


def test_the_pages_that_other_files_name_exist():
    folders = ("gateway", "memwarden", "config", "deploy", "examples", "policies")
    files = [
        file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".yaml", ".env")
    ]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_commands_in_the_manual_have_the_options_that_it_gives():
    options = {name: {opt for each in command.params for opt in each.opts} for name, command in leaf_commands()}
    texts = [page.read_text().replace("\\\n", " ") for page in PAGES]
    uses = [use for text in texts for use in re.findall(rf"memwarden ({'|'.join(options)}) ([^`|&#\n]*)", text)]
    given = [(name, word) for name, rest in uses for word in re.findall(r"(?<!\S)--?[a-z][\w-]*", rest)]
    assert len(given) > 50 and [(name, word) for name, word in given if word not in options[name]] == []


@each_page
def test_the_policies_in_the_manual_load(page, tmp_path, monkeypatch):
    for block in blocks_of(page):
        if block.language == "yaml" and page.name not in ("profiles.md", "simulation.md"):
            for name in re.findall(r"\$\{(\w+)\}", block.text):
                monkeypatch.setenv(name, "http://127.0.0.1:1")
            (tmp_path / "policy.yaml").write_text(yaml.safe_dump({"tenant": "acme"} | yaml.safe_load(block.text)))
            assert len(load_policies(str(tmp_path / "policy.yaml"))) == 1


def test_each_shipped_profile_is_on_a_page():
    text = "".join(page.read_text() for page in PAGES)
    assert [name for name in shipped_profiles() if not re.search(rf"(--profile |`){name}(?![\w-])", text)] == []


def test_the_readme_claims_the_verdicts_that_the_vendor_tests_expect():
    rows = re.findall(r"(?m)^\| \[.*\]\(docs/vendors/(.*)\.md\) \|[^|]*\| `(\w+)`", (ROOT / "README.md").read_text())
    expected = {name: DIALECTS[name].forgotten[0] for name, _ in rows if name in DIALECTS}
    # tests/mcp/test_server_memory.py has this one.
    assert dict(rows) == expected | {"mcp-server-memory": "verified"}


def test_the_readme_and_the_vendors_pages_agree_on_the_calls_of_a_forget():
    row = r"(?m)^\| \[.*\]\((docs/vendors/.*\.md)\) \|[^|]*\|[^|]*\| (\d+)"
    claimed = dict(re.findall(row, (ROOT / "README.md").read_text()))
    stated = {page: re.findall(r"a\s+forget\s+(?:takes\s+)?(\d+)", (ROOT / page).read_text()) for page in claimed}
    assert len(claimed) == 10 and stated == {page: [calls] for page, calls in claimed.items()}
