"""A LangGraph batch as a few requests: one for its gets, one for its puts, one for its deletes, one for each search."""

from collections.abc import Iterator, Sequence

from langgraph.store.base import GetOp, ListNamespacesOp, Op, PutOp, SearchOp, validate_op_namespace

from gateway.policy.settings import Limits
from gateway.vendors.transports.libraries.langgraph import request_for, request_for_all
from gateway.vendors.transports.wire import Request

Requests = Iterator[tuple[list[int], Request]]
"""Each with the positions of its operations."""


def requests_for(ops: Sequence[Op], limits: Limits) -> Requests:
    """In the order of LangGraph's own stores: a batch's reads come first, and only a key's last write counts."""
    gets: dict[bool, list[int]] = {False: [], True: []}
    writes: dict[object, tuple[int, PutOp]] = {}
    for number, op in enumerate(ops):
        if not isinstance(op, GetOp | PutOp | SearchOp | ListNamespacesOp):
            raise ValueError(f"Unknown operation type: {type(op)}")
        validate_op_namespace(op)
        if isinstance(op, GetOp):
            gets[bool(op.refresh_ttl)].append(number)
        elif isinstance(op, PutOp):
            writes[tuple(op.namespace), op.key] = number, op
        else:
            yield [number], request_for(op)
    puts = [number for number, op in writes.values() if op.value is not None]
    deletes = [number for number, op in writes.values() if op.value is None]
    for numbers in (*gets.values(), puts):
        yield from _within_limits(ops, numbers, limits, with_puts=False)
    yield from _within_limits(ops, deletes, limits, with_puts=bool(puts))


def require_tuples(ops: Sequence[Op]) -> None:
    """Some stores would take each letter of a string for a label, and others the whole."""
    namespaces = (getattr(op, "namespace", None) or getattr(op, "namespace_prefix", None) or () for op in ops)
    if any(isinstance(namespace, str) for namespace in namespaces):
        raise TypeError('A namespace is a tuple, not a string. One with a single label needs a comma: ("notes",).')


def _within_limits(ops: Sequence[Op], numbers: list[int], limits: Limits, *, with_puts: bool) -> Requests:
    """The limits are on one request, and a store has none on a batch."""
    if not numbers:
        return
    if len(numbers) == 1 and not with_puts:
        yield numbers, request_for(ops[numbers[0]])
        return
    if len(numbers) <= limits.batch:
        request = request_for_all([ops[number] for number in numbers], with_puts=with_puts)
        if len(numbers) == 1 or len(request.body) <= limits.request_bytes:
            yield numbers, request
            return
    half = len(numbers) // 2
    yield from _within_limits(ops, numbers[:half], limits, with_puts=with_puts)
    yield from _within_limits(ops, numbers[half:], limits, with_puts=with_puts)
