"""The reference memory API with switchable faults. It shares no code with the gateway that it is used to judge."""

from gateway.simulator.faults import FAULTS, FaultError
from gateway.simulator.server import Simulator

__all__ = ["FAULTS", "FaultError", "Simulator"]
