from tests.support.launching import sim

__all__ = ["sim"]
