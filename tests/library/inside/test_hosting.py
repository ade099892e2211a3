"""Living in another program: its threads, loop, processes, logging and exit."""

import asyncio
import gc
import json
import logging
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from redis import Redis

import memwarden
from gateway.library.background import Background
from memwarden.langgraph import guard
from tests.support.processes import memwarden as command
from tests.support.processes import serving
from tests.support.redis_server import RedisServer
from tests.support.waiting import until
from tests.vendors.processes import ROOT, free_port, wait_for

PREAMBLE = """
import os, sys, memwarden
from langgraph.store.sqlite import SqliteStore
from langgraph.store.memory import InMemoryStore
from memwarden.langgraph import guard
"""


def program(source, **popen):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen([sys.executable, "-c", PREAMBLE + source], env=environment, text=True, **popen)


def run(source):
    process = program(source, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, err) == (0, "", "")


def redis_runs():
    return Path("store.db.memwarden/index/redis.sock").exists()


@contextmanager
def sqlite():
    with SqliteStore.from_conn_string("store.db") as inner:
        inner.setup()
        yield inner


def test_threads_share_a_guard():
    def work(n):
        with memwarden.options() as outcomes:
            store.put(("u",), str(n), {"n": n})
            assert store.get(("u",), str(n)).value == {"n": n}
            store.delete(("u",), str(n))
        return [outcome.verdict for outcome in outcomes]

    with sqlite() as inner, guard(inner) as store, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(24))) == [["verified", "verified"]] * 24


def test_a_program_with_one_thread_never_has_two_calls_made_at_once():
    class Watched(InMemoryStore):
        def batch(self, ops):
            if not alone.acquire(blocking=False):
                overlaps.append(ops)
                alone.acquire()
            time.sleep(0.002)
            try:
                return super().batch(ops)
            finally:
                alone.release()

    alone, overlaps = threading.Lock(), []
    with guard(inner := Watched()) as store:
        for n in range(10):
            store.put(("u",), str(n), {"n": n}, ttl=0.002)
        while inner._data["u",]:
            store.get(("other",), "k")
    assert overlaps == []


@pytest.fixture
def handed_over(monkeypatch):
    """What has been handed to the guard's own thread."""
    calls, submit = [], Background.submit
    monkeypatch.setattr(Background, "submit", lambda self, work: (calls.append(work), submit(self, work))[1])
    return calls


def test_a_read_that_hides_nothing_stays_in_its_thread_and_any_other_goes_on_in_the_guards(handed_over):
    with sqlite() as inner, guard(inner) as store:
        store.batch(
            [PutOp(("u",), key, {"key": key}) for key in "ab"]
            + [PutOp(("many",), str(n), {"n": n}) for n in range(300)]
        )
        store.put(("large",), "k", {"text": "x" * 400_000})
        with closing(sqlite3.connect(":memory:")) as backup:
            inner.conn.backup(backup)
            store.delete(("u",), "b")
            handed_over.clear()
            assert (store.get(("u",), "a").key, store.get(("u",), "b"), len(store.search(("u",)))) == ("a", None, 1)
            assert handed_over == []
            backup.backup(inner.conn)
        assert (store.get(("u",), "b"), [item.key for item in store.search(("u",), limit=1)]) == (None, ["a"])
        assert len(store.search(("many",), limit=300)) == 300 and store.get(("large",), "k").key == "k"
        assert len(handed_over) >= 3


@pytest.mark.parametrize("raised", [KeyboardInterrupt, TimeoutError, ZeroDivisionError])
@pytest.mark.parametrize("where", ["read_response", "read_from_socket", "reply_of", "cursor_of", "guard_read"])
def test_what_a_signal_handler_raises_in_a_read_reaches_the_program_and_harms_no_later_call(where, raised):
    def interrupt(frame, _event, _argument):
        if frame.f_code.co_name == where:
            raise raised

    with sqlite() as inner, guard(inner) as store:
        store.put(("u",), "live", {"n": 1})
        store.put(("u",), "gone", {"n": 2})
        inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store WHERE key = 'gone'")
        store.delete(("u",), "gone")
        inner.conn.execute("INSERT INTO store SELECT * FROM backup")
        assert store.get(("u",), "live").key == "live"
        tracer = sys.gettrace()
        with pytest.raises(raised):
            sys.settrace(interrupt)
            store.get(("u",), "live")
        sys.settrace(tracer)
        assert (store.get(("u",), "gone"), store.get(("u",), "live").key) == (None, "live")
        store.put(("u",), "later", {"n": 3})


def test_a_read_goes_on_if_redis_has_lost_its_script():
    with sqlite() as inner, guard(inner) as store:
        store.put(("u",), "k", {"n": 1})
        assert store.get(("u",), "k").value == {"n": 1}
        with Redis(unix_socket_path="store.db.memwarden/index/redis.sock") as redis:
            redis.script_flush()
        assert store.get(("u",), "k").value == {"n": 1}


async def test_sync_calls_work_inside_a_running_loop_as_in_a_notebook():
    with sqlite() as inner, guard(inner) as store:
        store.put(("u",), "k", {"n": 1})
        assert store.get(("u",), "k").value == {"n": 1}
        assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_cancelled_write_is_still_given_its_deadline():
    class Slow(InMemoryStore):
        async def abatch(self, ops):
            began.set()
            await may_finish.wait()
            results = await super().abatch(ops)
            written.set()
            return results

    began, may_finish, written = asyncio.Event(), asyncio.Event(), asyncio.Event()
    async with guard(inner := Slow()) as store:
        writing = asyncio.create_task(store.aput(("u",), "k", {"n": 1}, ttl=0.01))
        await began.wait()
        writing.cancel()
        may_finish.set()
        await written.wait()
        await until(lambda: not inner._data["u",])


async def test_a_check_that_takes_too_long_is_not_cut_off_inside_the_store(monkeypatch):
    """LangGraph's async SQLite store would be left in an open transaction, and fail from then on."""

    class SlowToRead(InMemoryStore):
        async def abatch(self, ops):
            if self._data and not slow_reads:
                slow_reads.append(asyncio.current_task())
                await may_finish.wait()
            return await super().abatch(ops)

    monkeypatch.setenv("MEMWARDEN_TIMEOUTS_CHECK", "0.1s")
    slow_reads, may_finish = [], asyncio.Event()
    async with guard(SlowToRead()) as store:
        await store.aput(("u",), "k", {"n": 1})
        may_finish.set()
        assert len(await slow_reads[0]) == 1


def test_an_interrupted_call_leaves_the_guard_usable():
    class Interrupted(InMemoryStore):
        def batch(self, ops):
            if interrupts:
                raise interrupts.pop()
            return super().batch(ops)

    interrupts = [KeyboardInterrupt()]
    with guard(Interrupted()) as store:
        with pytest.raises(KeyboardInterrupt):
            store.put(("u",), "k", {"n": 1})
        store.put(("u",), "k", {"n": 2})
        assert store.get(("u",), "k").value == {"n": 2}


def test_the_programs_set_up_is_left_alone_and_it_exits_unclosed():
    run("""
import asyncio, logging, signal, prometheus_client, structlog
def set_up():
    return [*map(signal.getsignal, signal.valid_signals()), logging.root.handlers[:], logging.root.level,
            structlog.is_configured(), asyncio.get_event_loop_policy()]
before = set_up()
store = guard((opened := SqliteStore.from_conn_string("store.db")).__enter__())
store.put(("u",), "k", {"text": "likes tea"}, ttl=60)
assert set_up() == before
prometheus_client.Counter("own", "")
assert b"own_created" in prometheus_client.generate_latest()
""")
    assert Path("store.db.memwarden/index").exists()
    assert not redis_runs()


def test_a_store_that_hangs_does_not_hold_up_exit():
    run("""
import threading
class Hanging(SqliteStore):
    def batch(self, ops):
        if threading.current_thread() is not threading.main_thread():
            hung.set()
            threading.Event().wait()
        return super().batch(ops)
hung = threading.Event()
store = guard((opened := Hanging.from_conn_string("store.db")).__enter__())
store.put(("u",), "k", {}, ttl=0.001)
hung.wait()
""")
    assert not redis_runs()


@pytest.mark.parametrize(
    ("set_up", "shown"),
    [
        ("", ["write_refused"]),
        ("logging.getLogger('memwarden').setLevel('INFO')", ["gateway_started", "write_verified", "write_refused"]),
        ("logging.basicConfig(filename='app.log', format='%(message)s')", []),
    ],
)
def test_standard_output_is_the_programs_and_only_warnings_show_by_default(policy, set_up, shown):
    rules = policy(writes={"scopes": {"closed": {"allowed": False}}})
    source = f"""
import contextlib, logging
{set_up}
store = guard(InMemoryStore(), policy={str(rules)!r})
store.put(("u",), "k", {{"text": "likes tea"}})
with contextlib.suppress(memwarden.Refused):
    store.put(("closed",), "k", {{"text": "likes tea"}})
"""
    out, err = program(source, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate(timeout=60)
    assert out == "" and "tea" not in err
    assert [json.loads(line)["event"] for line in err.splitlines()][:3] == shown
    if "app.log" in set_up:
        assert [json.loads(line)["event"] for line in Path("app.log").read_text().splitlines()] == ["write_refused"]


def test_logs_go_to_the_programs_logging_if_that_is_set_up(caplog, capsys):
    with caplog.at_level(logging.INFO, "memwarden"), guard(InMemoryStore()) as store:
        store.put(("u",), "k", {})
    assert "write_verified" in [json.loads(message)["event"] for message in caplog.messages]
    assert capsys.readouterr() == ("", "")


def test_a_guard_that_is_closed_or_dropped_stops():
    with sqlite() as inner, guard(inner) as store:
        assert redis_runs()
    with pytest.raises(RuntimeError, match="closed"):
        store.get(("u",), "k")
    with sqlite() as inner:
        guard(inner).put(("u",), "k", {})
    gc.collect()
    wait_for(lambda: not redis_runs() and not any("memwarden" in each.name for each in threading.enumerate()))


def test_a_deadline_that_passed_while_the_program_was_dead_holds():
    source = """
with SqliteStore.from_conn_string("store.db") as inner, memwarden.options(ttl=1):
    inner.setup()
    store = guard(inner)
    store.put(("u",), "k", {"text": "door code"})
    os.kill(os.getpid(), 9)
"""
    assert program(source).wait() == -signal.SIGKILL
    deadline = time.monotonic() + 1
    wait_for(lambda: time.monotonic() > deadline)
    with sqlite() as inner:
        assert inner.get(("u",), "k") is not None
        with guard(inner) as store:
            assert store.get(("u",), "k") is None
            wait_for(lambda: inner.get(("u",), "k") is None)
    assert not redis_runs()


def test_processes_share_the_index_and_the_admin_address_and_outlive_the_first(policy):
    rules, address = policy(forgets={"reanimation": "reject"}), f"127.0.0.1:{free_port()}"
    source = f"""
arguments = dict(policy={str(rules)!r}, admin_listen={address!r})
with SqliteStore.from_conn_string("store.db") as inner, guard(inner, **arguments) as s:
    s.setup()
    s.put(("u",), "k", {{"text": "secret"}})
    s.delete(("u",), "k")
    print("ready", file=sys.stderr, flush=True)
    sys.stdin.read()
"""

    def admin_answers():
        try:
            return httpx.get(f"http://{address}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with program(source, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as first:
        assert first.stderr.readline() == "ready\n"
        with sqlite() as inner, guard(inner, policy=rules, admin_listen=address) as store:
            first.stdin.close()
            while first.poll() is None:
                assert store.get(("u",), "k") is None
            with pytest.raises(memwarden.Refused, match="reanimation"):
                store.put(("u",), "k", {"text": "secret"})
            wait_for(admin_answers)
    assert not redis_runs()


@pytest.mark.parametrize(
    "inner", ["InMemoryStore()", "(opened := SqliteStore.from_conn_string('store.db')).__enter__()"]
)
def test_forked_workers_use_a_guard_made_before_the_fork(inner):
    run(
        f"store = guard({inner})"
        + """
def work(name):
    with memwarden.options() as outcomes:
        store.put((name,), "k", {"n": 1})
        store.delete((name,), "k")
    assert [outcome.verdict for outcome in outcomes] == ["verified"] * 2
work("before")
for name in "ab":
    if os.fork() == 0:
        sys.exit(work(name))
assert [os.wait()[1], os.wait()[1]] == [0, 0]
work("after")
"""
    )
    assert not redis_runs()


async def test_the_operators_commands_work():
    address = f"127.0.0.1:{free_port()}"

    async def operate(*words):
        return (await command(*words, "--admin", address, "--json", env={"PYTHONPATH": str(ROOT)})).json

    with sqlite() as inner, guard(inner, admin_listen=address) as store:
        store.put(("ann",), "k", {"text": "likes tea"}, ttl=90)
        with memwarden.options(actor="ann", reason="by mistake") as outcomes:
            store.delete(("ann",), "k")
        assert "by mistake" in json.dumps(await operate("explain", outcomes[0].decision))
        await operate("restore", "ann/k")
        assert store.get(("ann",), "k").value == {"text": "likes tea"}
        assert inner.conn.execute("SELECT ttl_minutes FROM store").fetchall() == [(90,)]
        inner.put(("ann", "older"), "k", {"text": "never seen"})
        await operate("erase", "--scope", "namespace=ann", "--yes")
        assert inner.search(("ann",)) == []


async def test_a_proxy_on_the_same_redis_knows_the_wrappers_forgets(tmp_path):
    with RedisServer(tmp_path) as redis, sqlite() as inner, guard(inner, redis=redis.url) as store:
        store.put(("u",), "k", {"n": 1})
        with memwarden.options() as outcomes:
            store.delete(("u",), "k")
        flags = ("--upstream", f"http://127.0.0.1:{free_port()}", "--profile", "langgraph", "--redis", redis.url)
        async with serving(tmp_path, *flags, env={"PYTHONPATH": str(ROOT)}) as proxy:
            token = Path(".memwarden/admin.token").read_text().strip()
            url = f"{proxy.admin_url}/v1/tenants/default/receipts/{outcomes[0].decision}"
            reply = httpx.get(url, headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        assert reply.json()["receipt"] == outcomes[0].receipt


def test_with_redis_down_nothing_is_written_or_served(tmp_path):
    with sqlite() as inner:
        with RedisServer(tmp_path) as redis:
            store = guard(inner, redis=redis.url)
            store.put(("u",), "k", {"n": 1})
        with store:
            for call in (lambda: store.put(("u",), "k", {"n": 2}), lambda: store.get(("u",), "k")):
                with pytest.raises(memwarden.Refused, match="index_unavailable"):
                    call()
        assert inner.get(("u",), "k").value == {"n": 1}


def test_finishing_due_work_deletes_a_backlog_and_says_when_it_cannot():
    class Slow(InMemoryStore):
        def batch(self, ops):
            may_answer.wait()
            return super().batch(ops)

    may_answer, inner = threading.Event(), Slow()
    may_answer.set()
    with guard(inner) as store:
        store.put(("u",), "stays", {"n": 0})
        with memwarden.options(ttl=1):
            for number in range(20):
                store.put(("u",), str(number), {"n": number})
        deadline = time.monotonic() + 1
        may_answer.clear()
        wait_for(lambda: time.monotonic() > deadline)
        assert store.finish_due_work(within=0.2) is False
        may_answer.set()
        assert store.finish_due_work() is True
        assert [item.key for item in inner.search(("u",))] == ["stays"]


def test_with_no_redis_on_the_machine_only_a_store_that_lasts_needs_one(monkeypatch):
    monkeypatch.setenv("PATH", "")
    guard(InMemoryStore()).close()
    with sqlite() as inner, pytest.raises(memwarden.CannotStart, match=r"apt install redis-server.*pass redis=URL"):
        guard(inner)


def test_a_new_data_directory_keeps_its_master_key_out_of_git():
    subprocess.run(["git", "init", "--quiet"], check=True)
    with sqlite() as inner, guard(inner):
        assert Path("store.db.memwarden/master.key").exists()
    assert "memwarden" not in subprocess.check_output(["git", "status", "--short"], text=True)


def test_what_cannot_start_says_why(policy):
    Path("file").touch()
    for arguments, cause in [
        ({"policy": "missing.yaml"}, "no such policy file"),
        ({"policy": policy(mdoe="observe")}, "mdoe"),
        ({"data_dir": "file"}, "cannot be used"),
        ({"redis": "localhost"}, "not a Redis URL"),
        ({"redis": "unix:///nowhere/redis.sock"}, "cannot use Redis"),
        ({"moved_from": "nowhere.db"}, "no index here belongs to nowhere.db"),
    ]:
        with sqlite() as inner, pytest.raises(memwarden.CannotStart, match=cause):
            guard(inner, **arguments)
    with pytest.raises(TypeError, match="BaseStore"):
        guard({})
