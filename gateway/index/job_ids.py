"""The ids of all the jobs that a tenant has, due or not."""

from collections.abc import AsyncIterator

from gateway.index.store import PAGE, Index


async def job_ids(index: Index) -> AsyncIterator[str]:
    """One may come twice."""
    cursor = "0"
    while True:
        ((cursor, flat),) = await index.steps.read(("ZSCAN", index.keys.due, cursor, "COUNT", str(PAGE)))
        for job in flat[::2]:
            yield job
        if (cursor := str(cursor)) == "0":
            return
