"""Privacy requests on several guarded objects at once. Each method has an async form, whose name starts with `a`."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, Unpack

from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.library.methods import Operable, Work, async_method, method
from gateway.library.privacy import Selected, selection_asked
from gateway.library.proofs import check_proof, save_proofs
from gateway.library.wrapper import Wrapper
from gateway.operations.identity import Operator
from gateway.operations.operator import Erasure
from gateway.operations.together import certificate, erasure, requests
from gateway.operations.together.certificate import public_keys
from gateway.operations.together.parts import Part, parts_of

T = TypeVar("T")
Parts = Sequence[Part]


async def _find(parts: Parts, /, *, actor: str | None = None, **selected: Unpack[Selected]) -> dict[str, Any]:
    """One `decision`, whether the export is `complete`, and `parts`: for each `store`, what its own `find` gives."""
    return await requests.find(parts, Operator("", {}, actor), selection_asked(selected))


async def _hold(
    parts: Parts, /, *, reason: str, actor: str | None = None, **selected: Unpack[Selected]
) -> dict[str, Any]:
    """Places a legal hold that has the same `id` in every store."""
    return await requests.add_hold(parts, Operator("", {}, actor), selection_asked(selected), reason)


async def _release(parts: Parts, /, hold: str, *, actor: str | None = None) -> dict[str, Any]:
    """Ends a legal hold in every store."""
    if (released := await requests.release_hold(parts, Operator("", {}, actor), hold)) is None:
        raise LookupError("No such legal hold stands.")
    return released


async def _erase(
    parts: Parts,
    /,
    *,
    reason: str = "erasure",
    actor: str | None = None,
    preview: bool = False,
    **selected: Unpack[Selected],
) -> dict[str, Any]:
    """Gives one `decision`, the worst `verdict`, and the `parts`. While a store is down it is not `finished`."""
    operator, asked = Operator("", {}, actor), Erasure(reason=reason, **selection_asked(selected)._asdict())
    if preview:
        return await erasure.preview(parts, operator, asked)
    return await _follow(parts, await erasure.start(parts, operator, asked))


async def _resume(parts: Parts, /, decision: str) -> dict[str, Any]:
    """Waits for an erasure that was not finished, and gives what `erase` does."""
    await erasure.resume(parts, decision)
    return await _follow(parts, decision)


async def _follow(parts: Parts, decision: str) -> dict[str, Any]:
    waits = pauses(0.02, 0.5)
    while (report := await erasure.report(parts, decision)) is not None and report["running"]:
        await asyncio.sleep(next(waits))
    if report is None:
        raise LookupError("There is no such erasure.")
    return report


async def _certificate(parts: Parts, /, decision: str) -> str:
    """One HTML page about an erasure, or about a `find` that found nothing."""
    if (found := await certificate.certificate(parts, decision)) is None:
        raise LookupError("There is no such erasure, and no such search that found nothing.")
    return str(found["html"])


async def _export(parts: Parts, /, directory: str | PathLike[str]) -> None:
    """Saves the public keys of all as `jwks.json`, and each store's own export in the folders `1`, `2` and so on."""
    for number, part in enumerate(parts, 1):
        await part.run(partial(_save_in, Path(directory, str(number))))
    Path(directory, "jwks.json").write_text(json.dumps(await public_keys(parts), indent=2))


async def _save_in(directory: Path, tenant: Tenant) -> None:
    await save_proofs(tenant, directory)


async def _verify(parts: Parts, /, proof: str) -> dict[str, Any]:
    """What a certificate or a receipt says, with its `verdict`. Raises ValueError unless these guards signed it so."""
    return check_proof(proof, await public_keys(parts))


async def _run_on(guard: Wrapper, work: Work[T]) -> T:
    return await asyncio.wrap_future(guard._operate(work))


class Together(Operable[Parts]):
    find, afind = method(_find), async_method(_find)
    hold, ahold = method(_hold, must_last=True), async_method(_hold, must_last=True)
    release, arelease = method(_release), async_method(_release)
    erase, aerase = method(_erase, erases=True), async_method(_erase, erases=True)
    resume, aresume = method(_resume), async_method(_resume)
    certificate, acertificate = method(_certificate), async_method(_certificate)
    export, aexport = method(_export), async_method(_export)
    verify, averify = method(_verify), async_method(_verify)

    def __init__(self, guards: Sequence[object]) -> None:
        self._guards = [each for each in guards if isinstance(each, Wrapper)]
        if len(self._guards) < max(len(guards), 2):
            raise TypeError("together() takes two or more objects that guard() has given.")

    def _operate(self, work: Callable[[Parts], Coroutine[Any, Any, T]]) -> Future[T]:
        """On the first guard's thread. Each is started from this one, which a store's connection may be tied to."""

        async def with_the_parts(_first: object) -> T:
            return await work(await parts_of([partial(_run_on, guard) for guard in self._guards]))

        for guard in self._guards:
            guard._guard.start()
        return self._guards[0]._operate(with_the_parts)

    async def _until_started(self) -> None:
        for guard in self._guards:
            await guard._until_started()

    def _require_an_index_that_lasts(self) -> None:
        for guard in self._guards:
            guard._require_an_index_that_lasts()

    def _is_in_a_transaction(self) -> bool:
        return any(guard._is_in_a_transaction() for guard in self._guards)

    async def _is_in_a_transaction_async(self) -> bool:
        return any([await guard._is_in_a_transaction_async() for guard in self._guards])
