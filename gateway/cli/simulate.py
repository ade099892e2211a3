"""`memwarden simulate`: serves the reference API with chosen faults."""

import asyncio
import os
import signal
from typing import Annotated, NoReturn

import typer

from gateway.simulator import FAULTS, FaultError, Simulator


def simulate(
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Port 0 picks a free one.")] = "127.0.0.1:8000",
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=VALUE]", help="A fault to switch on. Repeatable.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(help="A bearer key to accept. Repeatable. With none, any key is accepted.")
    ] = None,
    history: Annotated[int, typer.Option(min=0, help="How many mutations /_sim/history keeps.")] = 10_000,
    list_faults: Annotated[bool, typer.Option("--list-faults", help="Describe the faults and exit.")] = False,
) -> None:
    """Run the reference memory API, honest or with chosen faults."""
    if list_faults:
        _print_faults()
        return
    host, port = _address(listen)
    try:
        simulator = Simulator(fault or (), keys=key or None, history_limit=history)
    except FaultError as error:
        _fail(str(error))
    try:
        asyncio.run(_serve(simulator, host, port, fault or []))
    except OSError as error:
        # asyncio's own message repeats the address; a failed name look-up has a negative errno.
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        _fail(f"cannot listen on {listen}: {cause}")


async def _serve(simulator: Simulator, host: str, port: int, faults: list[str]) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    url = await simulator.start(host, port)
    typer.echo(f"Reference API on {url} (faults: {', '.join(faults) or 'none'})")
    await stopping.wait()
    await simulator.stop()


def _address(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    host = host.strip("[]")
    if not (host and port.isdecimal() and int(port) <= 65535):
        _fail(f"--listen needs HOST:PORT, such as 127.0.0.1:8000, not {listen!r}")
    return host, int(port)


def _print_faults() -> None:
    for name, fault in FAULTS.items():
        usage = f"{name}[={fault.unit}]" if fault.unit else name
        default = f" Default: {fault.default:g}." if fault.unit else ""
        typer.echo(f"{usage:<25} {fault.effect}{default}")


def _fail(message: str) -> NoReturn:
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(1)
