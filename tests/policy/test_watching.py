import asyncio

import pytest

from gateway.policy.loading import load_policies
from gateway.proxy.watching import watch


class Watched:
    """Runs a watch, and lets a test act between its looks at the files."""

    def __init__(self, *paths):
        self.paths = paths
        self.changes = 0
        self.before_look = lambda: None
        self._looked = asyncio.Event()

    async def __aenter__(self):
        self._task = asyncio.create_task(watch(self._list, self.on_change, interval=0.001))
        await self.looks(1)
        return self

    async def __aexit__(self, *_):
        self._task.cancel()
        await asyncio.wait([self._task])

    async def looks(self, count=4):
        for _ in range(count):
            self._looked.clear()
            await asyncio.wait_for(self._looked.wait(), 30)

    async def on_change(self):
        self.changes += 1

    def _list(self):
        self.before_look()
        self._looked.set()
        return self.paths


@pytest.mark.parametrize(
    ("act", "changes"),
    [
        (lambda folder: (folder / "a.yaml").write_text("tenant: another"), 1),
        (lambda folder: (folder / "b.yaml").touch(), 1),
        (lambda folder: (folder / "a.yaml").unlink(), 1),
        (lambda folder: (folder.parent / "secret").touch(), 1),
        (lambda folder: (folder / ".#a.yaml").touch(), 0),
        (lambda folder: (folder / "gateway.log").touch(), 0),
        (lambda folder: (folder / "a.yaml").read_text(), 0),
    ],
    ids=["edited", "added", "removed", "a missing file appears", "scratch file", "log", "read"],
)
async def test_changes(write, tmp_path, act, changes):
    folder = write("tenant: a", "policies/a.yaml").parent
    async with Watched(folder, tmp_path / "secret") as watched:
        act(folder)
        await watched.looks(8)
    assert watched.changes == changes


@pytest.mark.parametrize("source", ["", "a.yaml"], ids=["directory", "file"])
async def test_a_kubernetes_volume_is_updated(write, tmp_path, source):
    write("tenant: old", "..1/a.yaml")
    write("tenant: new", "..2/a.yaml")
    (tmp_path / "..data").symlink_to("..1")
    (tmp_path / "a.yaml").symlink_to("..data/a.yaml")
    async with Watched(tmp_path / source) as watched:
        (tmp_path / "..data_tmp").symlink_to("..2")
        (tmp_path / "..data_tmp").replace(tmp_path / "..data")
        await watched.looks()
    assert watched.changes == 1
    assert [loaded.policy.tenant for loaded in load_policies(str(tmp_path / source))] == ["new"]


async def test_a_file_still_being_written_is_left_to_settle(write):
    path = write("")
    async with Watched(path) as watched:
        watched.before_look = lambda: path.write_text(path.read_text() + "#")
        await watched.looks(8)
        assert watched.changes == 0
        watched.before_look = lambda: None
        await watched.looks()
    assert watched.changes == 1


async def test_the_watch_outlives_a_crashing_reload(write):
    class Crashing(Watched):
        async def on_change(self):
            await super().on_change()
            raise RuntimeError

    async with Crashing(write("")) as watched:
        for text in ("a", "bb"):
            write(text)
            await watched.looks()
    assert watched.changes == 2
