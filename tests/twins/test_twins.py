"""The quick part: each store's saved programs, and those of one fixed seed."""

from pathlib import Path

import pytest

from tests.twins.runs import STORES, run

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(600)]
SAVED = Path(__file__).with_name("programs")


@pytest.mark.parametrize(
    "store", [pytest.param(store, marks=[pytest.mark.heavy] if store == "hindsight" else []) for store in STORES]
)
def test_a_guarded_store_does_what_the_bare_one_does(store):
    # The LangGraph stores share theirs.
    saved = sorted(SAVED.glob(f"{store.partition('-')[0]}*/*.jsonl"))
    replays = ["--replay", *saved] if saved else []
    assert run(store, "--seed", 1, "--programs", 3, "--shrinks", 0, *replays) == 0
