"""Transcripts of forgets: each line is an event, with the changes and the call that its step gives."""

import pytest
from msgspec.structs import replace

from gateway.rules.forget import events
from gateway.rules.forget.evidence import Hit, IndexView, Reads, Round, Took, VendorAnswer
from gateway.rules.forget.first_reads import patience
from gateway.rules.forget.modes import Graph
from gateway.rules.forget.phases import ReadingById
from gateway.rules.forget.request import Sender, Source
from gateway.rules.forget.steps import step
from gateway.rules.records import Entry, Mode
from gateway.rules.scope import Placement
from gateway.rules.selections import Conditions
from gateway.rules.verdicts import Judgement, Reason, Verdict, unverified
from tests.rules.entries import NOW, by_id, condemned, ended, hit, live, record
from tests.rules.forgets import SYNC, context, found, missed, read, target

ACCEPTED = VendorAnswer(Took.ACCEPTED, SYNC)


class Transcript:
    """It keeps the entries that the steps store, as the index would."""

    def __init__(self, *keys, **terms):
        self.context, self.targets = context(**terms), [target(key) for key in keys]
        self.state, self.call, self.entries = ReadingById(targets=tuple(self.targets)), None, {}

    def __call__(self, event):
        self.state, self.call, changes, relay = step(self.state, event, self.context)
        self.entries |= {
            each.target.key: each.entry for each in changes if hasattr(each, "target") and hasattr(each, "entry")
        }
        actions = [*changes, *([self.call] if self.call is not None else [])]
        return " ".join([*(type(each).__name__ for each in actions), *(["relay"] if relay else [])])

    def lock(self, *firsts, surfaces=None, **view):
        assert self(events.Started()) == "ReadById"
        assert self(events.FirstReadsMade(list(zip(self.targets, firsts, strict=True)))) == "ReadSurfaces"
        assert (
            self(events.SurfacesRead({look.target.key: Reads(surfaces=surfaces or {}) for look in self.call.looks}))
            == "TakeLocks"
        )
        return self(events.Locked({each.key: IndexView(**view) for each in self.targets}))

    def answer(self, *answers):
        return self(events.Answered(list(zip(self.call.mutations, answers, strict=True))))

    def check(self, surfaces=None, **reads):
        rounds = {
            key: Round(addresses={key: each}, surfaces=surfaces or {}, searched=["a"], acknowledgement=SYNC)
            for key, each in reads.items()
        }
        views = {each.key: IndexView(entry=self.entries.get(each.key)) for each in self.targets}
        return self(events.Checked(rounds, views, NOW))

    def read_again(self, each):
        return self(events.SecondReadsMade({"n": each}, {"n": IndexView()}))

    @property
    def verdicts(self):
        return [" ".join(filter(None, result.judgement)) for result in self.state.results]


def shown(key="n", text="a"):
    return found(by_id(text, key=key))(Entry(id=key, kind="k"))


def test_a_callers_forget_is_fenced_forwarded_hidden_and_checked():
    forget = Transcript("n", sender=Sender.CALLER, kind={"can_restore": True})
    assert forget.lock(shown()) == "Fence KeepCopy Forward"
    assert forget(events.Forwarded(ACCEPTED)) == "Hide NoteForgottenText Acknowledge Check"
    assert forget.check(n=read()) == "StoreEntry Report"
    assert forget.verdicts == ["verified"]


def test_a_set_takes_the_same_steps_and_only_its_survivor_is_deleted_again():
    forget = Transcript("n", "m", sender=Sender.CALLER)
    assert forget.lock(shown("n"), shown("m")) == "Fence Fence Forward"
    forget(events.Forwarded(ACCEPTED))
    assert forget.check(n=read(), m=read(by_id("a", key="m"))) == "Fence Mutate"
    assert [mutation.address for mutation in forget.call.mutations] == ["m"]
    assert forget.answer(ACCEPTED) == "Check"
    assert [record.target.key for record, _ in forget.call.records] == ["m"]
    assert forget.check(m=read()) == "StoreEntry StoreEntry Report"
    assert forget.verdicts == ["verified", "verified"]


@pytest.mark.parametrize("took", [Took.REFUSED, Took.RATE_LIMITED, Took.NOT_SENT])
def test_what_the_vendor_does_not_take_is_relayed_and_leaves_nothing(took):
    forget = Transcript("n", sender=Sender.CALLER)
    forget.lock(shown())
    assert forget(events.Forwarded(VendorAnswer(took))) == "relay"


def test_a_rewrite_that_the_vendor_will_not_have_becomes_the_callers_own_delete():
    forget = Transcript("n", sender=Sender.CALLER, kind={"rewrite": "marker"})
    assert forget.lock(shown()) == "Fence Mutate"
    assert forget.answer(VendorAnswer(Took.REFUSED)) == "Forward"


@pytest.mark.parametrize(("text", "then"), [("a", "Forward"), ("written since", "NoteUnanswered Acknowledge Report")])
def test_a_delete_with_no_reply_is_sent_again_unless_the_id_has_new_content(text, then):
    forget = Transcript("n", sender=Sender.CALLER)
    forget.lock(shown())
    assert forget(events.Forwarded(VendorAnswer(Took.NO_REPLY))) == "ReadAgain relay"
    assert forget.read_again(read(by_id(text))) == then


def test_a_forget_that_is_overtaken_before_its_lock_reads_again():
    forget = Transcript("n")
    forget(events.Started())
    forget(events.FirstReadsMade([(target(), shown())]))
    assert forget(events.Overtaken()) == "ReadById"


def test_a_repeated_forget_sends_nothing():
    forget = Transcript("n", sender=Sender.CALLER)
    assert forget.lock(missed()(ended(condemned("a")))) == "Acknowledge Report"


def test_an_expiry_deletes_on_the_authority_of_its_deadline():
    forget = Transcript("n", cause="expiry")
    assert forget.lock(found(by_id("a"))(record(live("a", deadline=NOW)))) == "Fence Mutate"
    assert forget.call.mutations[0].authority == "deadline"


def test_a_record_that_is_back_is_hidden_and_stays():
    forget = Transcript("n", cause="recheck")
    assert forget.lock(found(by_id("a"))(ended(condemned("a")))) == "Hide Acknowledge Report"
    assert forget.verdicts == ["unverified resurrected"]


@pytest.mark.parametrize(
    ("terms", "actions"),
    [
        ({"sender": Sender.CALLER}, "Fence KeepHeldCopy Forward"),
        ({"cause": "operator"}, "PutOff StoreEntry Acknowledge Report"),
        ({"cause": "expiry"}, "PutOff Acknowledge Report"),
    ],
)
def test_under_a_legal_hold_only_a_clients_own_forget_goes_ahead(terms, actions):
    first = found(by_id("a"))(record(live("a", deadline=NOW)))
    assert Transcript("n", **terms).lock(first, legal_hold="h") == actions


def test_a_survivor_is_deleted_before_any_purge_can_make_its_read_stale():
    forget = Transcript("n", "m", sender=Sender.CALLER, kind={"storage": {"history": []}})
    forget.lock(shown("n"), shown("m"))
    forget(events.Forwarded(ACCEPTED))
    assert forget.check(n=read(), m=read(by_id("a", key="m"))) == "Fence Mutate"
    forget.answer(ACCEPTED)
    assert forget.check(n=read(), m=read()) == "PurgeStorage"
    assert forget.state.keys == ("n", "m")


@pytest.mark.parametrize(("outcome", "then"), [("absent", "Mutate"), ("unclear", "ReadAgain"), ("denied", "ReadAgain")])
def test_late_work_does_not_delete_on_a_read_that_says_nothing(outcome, then):
    forget = Transcript("n", cause="expiry", kind={"surfaces": ["list"]})
    first = found(by_id("a"))(record(live("a", deadline=NOW)))
    assert forget.lock(first, surfaces={"list": [read(hit("other text"))]}) == "Fence ReadAgain"
    assert forget.read_again(read(outcome=outcome)) == then


@pytest.mark.parametrize(("second", "hides"), [(read(), True), (read(by_id("a")), False)])
def test_not_found_after_a_failed_try_hides_only_what_that_try_may_have_deleted(second, hides):
    forget = Transcript("n", sender=Sender.CALLER)
    forget.lock(shown())
    forget(events.Forwarded(VendorAnswer(Took.SERVER_ERROR)))
    forget.read_again(second)
    assert ("Hide" in forget(events.Forwarded(VendorAnswer(Took.NOT_FOUND, SYNC)))) is hides


@pytest.mark.parametrize(
    ("search", "verdict"), [(read(), "absent nothing_to_forget"), (read(hit("a")), "unverified no_positive_control")]
)
def test_the_vendors_own_expiry_excuses_a_missing_control_but_no_copy(search, verdict):
    forget = Transcript("n", cause="expiry", kind={"surfaces": ["list", "search"], "searches": ["search"]})
    forget.lock(found(by_id("a"))(record(live("a", deadline=NOW, vendor_deadline=NOW))))
    forget.answer(ACCEPTED)
    while forget.call is not None:
        forget.check(n=read(), surfaces={"list": [read()], "search": [search]})
    assert forget.verdicts == [verdict]


def test_an_alias_that_loses_its_record_after_a_redirect_is_no_way_to_it():
    state = ReadingById(targets=(target("n", id="alias"),), redirected=True)
    first = replace(missed()(record(live("a"))), address="alias")
    taken = step(state, events.FirstReadsMade([(state.targets[0], first)]), context())
    assert [each.key for each in taken.call.targets] == ["alias"]


def test_a_miss_tells_its_caller_nothing_of_anothers_record_under_that_id():
    bobs = record(live("a", placement=Placement(labels={"user": "bob"})), spellings=("his alias",))
    quiet = Graph(referenced=False, lazy=False, audit=False, content_addressed=False, index_complete=True)
    forget = Transcript("n", sender=Sender.CALLER, mode=Mode.DELETE, kind={"graph": quiet})
    assert forget.lock(missed()(bobs), referenced=True) == "Fence Forward"
    assert forget(events.Forwarded(ACCEPTED)) == "Acknowledge Check"
    assert [look.addresses for _, look in forget.call.records] == [("n",)]


def test_late_work_reads_again_if_its_lists_have_taken_long():
    forget = Transcript("n", cause="expiry", now=NOW + 60)
    assert forget.lock(found(by_id("a"))(record(live("a", deadline=NOW)))) == "Fence ReadAgain"


def test_a_caller_is_told_of_no_success_while_one_of_its_records_is_still_served():
    forget = Transcript("n", "m", sender=Sender.CALLER)
    forget.lock(shown("n"), shown("m"))
    assert forget(events.Forwarded(VendorAnswer(Took.CONNECTION_DROPPED))) == "ReadAgain"
    assert forget.read_again(read(by_id("written since"))).endswith("Report relay")


@pytest.mark.parametrize(
    ("source", "entry", "is_sent"),
    [
        (Source.UNLISTED, record(live("a")), False),
        (Source.SELECTED, ended(condemned("a")), False),
        (Source.SELECTED, ended(condemned("a"), at_vendor="soft"), True),
        (Source.SELECTED, record(live("a")), False),
        (Source.SELECTED, record(live("a", vendor_deadline=1.0)), True),
        (Source.NAMED, ended(condemned("a")), True),
    ],
)
def test_no_delete_is_aimed_at_an_id_whose_record_is_known_to_be_gone(source, entry, is_sent):
    forget = Transcript("n", cause="operator", mode=Mode.ERASE)
    forget.targets = [target(source=source)]
    assert forget.lock(missed()(entry)).endswith("Mutate" if is_sent else "Check")


def test_what_was_seen_gone_and_shows_again_is_not_deleted_a_second_time():
    forget = Transcript("n", kind={"surfaces": ["list"]})
    forget.lock(shown(), surfaces={"list": [read(hit("a"))]})
    forget.answer(ACCEPTED)
    forget.check(n=read(outcome="outage"), surfaces={"list": [read()]})
    assert "Mutate" not in forget.check(n=read(by_id("a")), surfaces={"list": [read(hit("a"))]})
    assert forget.verdicts == ["unverified resurrected"]


def test_an_alias_that_gives_nothing_has_no_other_content_deleted_for_what_a_list_shows():
    forget = Transcript("n", kind={"surfaces": ["list"]})
    forget.targets = [target(id="alias", key="n")]
    first = found(by_id("a", whole="old"))(record(live("a", whole="old"), spellings=("alias",)))
    forget.lock(replace(first, address="alias"), surfaces={"list": [read(hit("a"))]})
    forget.answer(ACCEPTED)
    addresses = {"alias": read(by_id("x", key="another")), "n": read(by_id("a", whole="new"))}
    reads = Round(addresses=addresses, surfaces={"list": [read(hit("a"))]}, acknowledgement=SYNC)
    assert "Mutate" not in forget(events.Checked({"n": reads}, {"n": IndexView(entry=forget.entries["n"])}, NOW))


def test_one_second_read_that_fails_holds_up_only_its_own_record():
    forget = Transcript("n", "m", cause="expiry", now=NOW + 60)
    due = [found(by_id("a", key=key))(replace(record(live("a", deadline=NOW)), id=key)) for key in "nm"]
    assert forget.lock(*due) == "Fence Fence ReadAgain"
    reads = {"n": read(by_id("a")), "m": read(outcome="outage")}
    assert forget(events.SecondReadsMade(reads, dict.fromkeys("nm", IndexView()))) == "Mutate"
    assert [each.address for each in forget.call.mutations] == ["n"]
    assert forget.answer(ACCEPTED) == "ReadAgain"
    assert [each.address for each in forget.call.records] == ["m"]


@pytest.mark.parametrize(
    ("entry", "is_sent"),
    [
        (ended(condemned("a")), False),
        (ended(condemned("a"), acknowledgement=SYNC, judgement=Judgement(Verdict.PARTIAL, Reason.COPY_REMAINS)), False),
        (ended(condemned("a"), acknowledgement=SYNC, judgement=unverified(Reason.RESURRECTED)), True),
        (record(live("a")), True),
    ],
)
def test_where_reads_may_lag_only_an_earlier_delete_makes_another_needless(entry, is_sent):
    forget = Transcript("n", cause="operator", mode=Mode.ERASE, kind={"may_lag": True})
    forget.targets = [target(source=Source.SELECTED)]
    assert forget.lock(missed()(entry)).endswith("Mutate" if is_sent else "Check")


def test_an_erasure_by_text_does_not_delete_what_comes_under_an_id_that_gave_nothing():
    forget = Transcript("n", cause="operator", mode=Mode.ERASE, only=Conditions(text="a"))
    forget.targets = [target(source=Source.SELECTED, listed="a")]
    assert "Mutate" not in forget.lock(missed()(record(live("b"))))
    assert forget.check(n=read(by_id("b"))) == "StoreEntry Report"
    assert forget.verdicts == ["unverified resurrected"]


def test_an_older_text_that_its_own_id_gives_under_another_spelling_is_no_absence():
    forget = Transcript("n", sender=Sender.CALLER)
    forget.lock(found(by_id("a"))(record(condemned("old"), live("a"))))
    forget(events.Forwarded(ACCEPTED))
    forget.check(n=replace(read(by_id("old")), hits=[Hit("N", by_id("old"))]))
    assert forget.verdicts == ["unverified other_content"]


@pytest.mark.parametrize(("cause", "seconds"), [("request", 0.1), ("expiry", 2.5)])
def test_late_work_reads_again_if_one_read_shows_the_record_and_the_other_does_not(cause, seconds):
    first = replace(found(by_id("a"))(record(live("a", deadline=NOW - 1))), lacks_its_scope=True)
    assert patience(target(), first, context(cause, kind={"shows_scope_apart": True})) == seconds
