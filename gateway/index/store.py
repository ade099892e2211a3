"""One tenant's index: transactions, and the reads that need none."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from redis.asyncio import Redis

from gateway import ambient
from gateway.index.keys import Keys
from gateway.index.steps import Command, Steps
from gateway.index.transaction import Busy, Known, Transaction, millis, renewed
from gateway.index.watch import Watch
from gateway.policy.settings import Settings
from gateway.rules.records import DerivedNote, Entry, ForgottenText, Intent
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.versions import slides
from gateway.rules.visibility import Indexed
from gateway.threads import on_the_loop

T = TypeVar("T")
PAGE = 200


class Question(NamedTuple):
    key: str
    fingerprint: str | None = None
    owner: str | None = None
    """Whose forgotten text counts: None for nobody's, "" for anybody's."""


class Index:
    def __init__(
        self, redis: Redis, tenant: str, settings: Settings, name: str = "", upgrade_entry: Callable[[str], str] = str
    ) -> None:
        """`upgrade_entry` turns the text of an entry that an earlier release has stored into today's."""
        self._upgrade_entry = upgrade_entry
        self.redis = redis
        self.keys = Keys(tenant, name)
        self.steps = Steps(redis, self.keys.meta, settings.timeouts.index, Watch.of(tenant, settings, name))
        self._replicas = settings.wait_for_replicas
        self.now = self.steps.now

    def load_entry(self, text: str | None) -> Entry | None:
        return None if text is None else Entry.load(self._upgrade_entry(text))

    async def transact(
        self, change: Callable[[Transaction], T], known: Known | None = None, timeout: float = 15.0
    ) -> T:
        """Apply `change` atomically. It may run several times. What it raises stands only if its reads were right."""
        await self.steps.learn_the_time()
        known = {} if known is None else known
        give_up, pause = self.now() + timeout, 0.002
        just_fetched: Collection[Command] = ()
        while True:
            txn = Transaction(self.keys, known, self.now(), self.load_entry)
            try:
                result = change(txn)
            except Exception as error:
                just_fetched = ()
                if not await self._attempt(txn, [], known):
                    continue
                if not isinstance(error, Busy):
                    raise
                if self.now() > give_up:
                    raise Refusal(Reason.RECORD_BUSY) from None
                await asyncio.sleep(pause * ambient.random.uniform(0.5, 1.5))
                pause = min(pause * 2, 0.05)
                continue
            # What one script has just returned was true at one moment, which is all that a reader needs.
            only_read_that = not txn.commands and all(command in just_fetched for command in txn.expected)
            if only_read_that or await self._attempt(txn, txn.commands, known):
                txn.note_applied()
                return result
            just_fetched = txn.expected

    def scratch(self) -> Callable[[Callable[[Transaction], T]], Awaitable[T]]:
        """Like `transact`, on an index that starts empty and is kept nowhere."""
        known: Known = {}

        async def transact(change: Callable[[Transaction], T]) -> T:
            result = change(txn := Transaction(self.keys, known, self.now(), self.load_entry))
            txn.note_applied()
            return result

        return transact

    async def _attempt(self, txn: Transaction, commands: list[Command], known: Known) -> bool:
        if not commands and not txn.expected:
            return True
        expected = list(txn.expected.items())
        step = self.steps.submit(commands, expected, counts=True) if commands else self.steps.check((), expected)
        outcome = await step
        if outcome.applied and commands and txn.must_replicate and self._replicas:
            await self.steps.wait_for_replicas(self._replicas)
        known.update(txn.expected if outcome.applied else zip(txn.expected, outcome.values, strict=True))
        return outcome.applied

    async def look_up(self, questions: Sequence[Question]) -> list[Indexed]:
        """One trip, unless a text is being written or was forgotten, or an id is an alias."""
        if len(questions) > PAGE:
            await on_the_loop()
            pages = [self.look_up(questions[at : at + PAGE]) for at in range(0, len(questions), PAGE)]
            return [each for page in await asyncio.gather(*pages) for each in page]
        if not questions:
            return []
        keys, intents, forgotten_texts = (
            [each.key for each in questions],
            self.keys.intents(""),
            self.keys.forgotten_texts(""),
        )
        texts = [intents + (each.fingerprint or "") for each in questions]
        texts += [
            forgotten_texts + each.fingerprint for each in questions if each.fingerprint and each.owner is not None
        ]
        entries, aliases, notable = await self.steps.read(
            ("HMGET", self.keys.records, *keys), ("HMGET", self.keys.aliases, *keys), ("EXISTS", *texts)
        )
        if notable or any(aliases):
            await on_the_loop()
            return await asyncio.gather(*map(self._look_closely, questions, aliases))
        return [Indexed(entry) for entry in await self._load(keys, entries)]

    async def _load(self, keys: Sequence[str], texts: Sequence[str | None]) -> list[Entry | None]:
        """Entries with a sliding TTL are read again, in one step with their renewals."""
        entries = [*map(self.load_entry, texts)]
        sliding = [at for at, entry in enumerate(entries) if slides(entry)]
        if sliding:
            names = [keys[at] for at in sliding]
            latest, renewals = await self.steps.read(
                ("HMGET", self.keys.records, *names), ("HMGET", self.keys.renewals, *names)
            )
            for at, text, renewal in zip(sliding, latest, renewals, strict=True):
                entries[at] = renewed(entries[at] if text == texts[at] else self.load_entry(text), renewal)
        return entries

    async def _look_closely(self, question: Question, alias_of: str | None) -> Indexed:
        fingerprint, forgotten_texts = question.fingerprint or "", self.keys.forgotten_texts(question.fingerprint or "")
        keys = (question.key, alias_of or question.key)
        texts, intents, forgotten = await self.steps.read(
            ("HMGET", self.keys.records, *keys),
            ("HGETALL", self.keys.intents(fingerprint)),
            ("HMGET", forgotten_texts, question.owner) if question.owner else ("HVALS", forgotten_texts),
        )
        standing = (
            forgotten_text
            for forgotten_text in map(ForgottenText.load, filter(None, forgotten))
            if forgotten_text.until > self.now()
        )
        own, aliased = await self._load(keys, texts)
        return Indexed(
            own,
            aliased if alias_of else None,
            {name: Intent.load(text) for name, text in zip(intents[::2], intents[1::2], strict=True)},
            None
            if question.owner is None
            else min(standing, key=lambda forgotten_text: forgotten_text.at, default=None),
        )

    async def entry(self, key: str) -> Entry | None:
        return (await self.entries([key]))[0]

    async def entries(self, keys: Sequence[str]) -> list[Entry | None]:
        async def read(page: Sequence[str]) -> list[Entry | None]:
            (texts,) = await self.steps.read(("HMGET", self.keys.records, *page))
            return await self._load(page, texts)

        pages = await asyncio.gather(*(read(keys[at : at + PAGE]) for at in range(0, len(keys), PAGE)))
        return [entry for page in pages for entry in page]

    async def sources(self, keys: Sequence[str]) -> dict[str, tuple[Entry | None, str | None]]:
        """For records that others are derived from: each one's entry, and the parent under which it was noted."""
        entries, parents = await asyncio.gather(self.entries(keys), self.parents(keys))
        return dict(zip(keys, zip(entries, parents, strict=True), strict=True))

    async def parents(self, keys: Sequence[str]) -> list[str | None]:
        """Only of the notes that count by now."""
        pages = [("MGET", *map(self.keys.derived, keys[at : at + PAGE])) for at in range(0, len(keys), PAGE)]
        replies = await asyncio.gather(*(self.steps.read(page) for page in pages))
        notes = (DerivedNote.load(text) if text else None for (texts,) in replies for text in texts)
        return [note.parent if note and note.since <= self.now() else None for note in notes]

    async def note_derived(self, note: DerivedNote, keys: Sequence[str], until: float) -> None:
        def put(page: Sequence[str], txn: Transaction) -> None:
            for key in page:
                txn.run("SET", self.keys.derived(key), note.dump(), "PXAT", millis(until))

        for at in range(0, len(keys), PAGE):
            await self.transact(partial(put, keys[at : at + PAGE]))

    async def scan(self) -> AsyncIterator[list[tuple[str, Entry]]]:
        """Every record, a page at a time. One may come twice."""
        async for flat in self.pages("HSCAN", self.keys.records):
            pairs = zip(flat[::2], await self._load(flat[::2], flat[1::2]), strict=True)
            yield [(key, entry) for key, entry in pairs if entry is not None]

    async def referrers(self, keys: Iterable[str]) -> AsyncIterator[list[str]]:
        for key in keys:
            async for page in self.pages("SSCAN", self.keys.referrers(key)):
                yield page

    async def unnamed_writes(self) -> dict[str, Intent]:
        """By job, the writes whose records are not known yet. Their deadlines say until when that may change."""
        flats = [flat async for flat in self.pages("HSCAN", self.keys.queued)]
        writes = {job: Intent.load(text) for flat in flats for job, text in zip(flat[::2], flat[1::2], strict=True)}
        return {job: write for job, write in writes.items() if (write.deadline or 0) > self.now()}

    async def has_unlisted_deletes(self) -> bool:
        """Whether a scope has ever been erased, or forgotten with a list that was incomplete."""
        return bool((await self.steps.read(("HGET", self.keys.meta, "erased")))[0])

    async def sealed_copy(self, key: str) -> str | None:
        sealed: str | None = (await self.steps.read(("GET", self.keys.copy(key))))[0]
        return sealed

    async def job_copy(self, job: str, key: str) -> str | None:
        sealed: str | None = (await self.steps.read(("GET", self.keys.job_copy(job, key))))[0]
        return sealed

    async def pages(self, command: str, key: str) -> AsyncIterator[list[str]]:
        cursor = "0"
        while True:
            ((cursor, page),) = await self.steps.read((command, key, cursor, "COUNT", str(PAGE)))
            if page:
                yield page
            if (cursor := str(cursor)) == "0":
                return
