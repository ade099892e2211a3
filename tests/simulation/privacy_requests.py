"""An operator's holds, releases and exports. What each learns is kept in `op.outcome` for the checker."""

from gateway.operations.privacy import access, holds
from gateway.operations.privacy.criteria import SelectionRequest


async def hold(world, tenant, operator, op):
    op.outcome = await holds.add_hold(tenant, operator, SelectionRequest(**world.shape.selection(op)), f"#{op.n}")


async def release(world, tenant, operator, op):
    """Of the subject's holds the oldest, and all of them once the faults have stopped."""
    standing = [each for each in await holds.list_holds(tenant) if each["selection"]["subject"] == op.who["user"]]
    standing = standing if world.store.healed else standing[:1]
    op.outcome = [int(each["reason"].lstrip("#")) for each in standing]
    for each in standing:
        await holds.release_hold(tenant, operator, each["id"])


async def find(world, tenant, operator, op):
    op.outcome = await access.find(tenant, operator, SelectionRequest(**world.shape.selection(op)))


COMMANDS = {"hold": hold, "release": release, "find": find}
