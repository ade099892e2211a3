"""What one process remembers of a tenant's index, so that it can tell when the index has lost data."""

import hashlib
import os
from pathlib import Path
from typing import Self

from gateway import ambient
from gateway.logger import log
from gateway.policy.secrets import make_data_dir
from gateway.policy.settings import Settings, redact_url

_REPEAT_FAILURE_AFTER = 30.0


def revision_file(tenant: str, settings: Settings, index: str = "") -> Path:
    """One per Redis, since a gateway that is pointed at another has lost nothing."""
    where = redact_url(settings.redis) if settings.redis else "embedded"
    digest = hashlib.sha256(f"{tenant} {where}".encode(errors="replace")).hexdigest()[:12]
    return settings.data_dir / "revisions" / ".".join(filter(None, [tenant, digest, index]))


class Watch:
    def __init__(self, tenant: str | None = None, file: Path | None = None) -> None:
        self._tenant = tenant
        self._file = file
        self._failures: dict[str, float] = {}
        self.revision = self._recall()
        """The highest that has been seen; an index below it has lost data."""
        self.halted = False

    @classmethod
    def of(cls, tenant: str, settings: Settings, index: str = "") -> Self:
        may_be_lost = settings.ephemeral and settings.redis is None
        return cls(tenant, None if may_be_lost else revision_file(tenant, settings, index))

    def saw(self, revision: int, *, halted: bool) -> None:
        if halted and not self.halted:
            log.critical(
                "index_halted",
                tenant=self._tenant,
                revision=revision,
                last_seen=self.revision,
                remedy="the index has lost data, and guarded routes answer 503 until you run: memwarden recover",
            )
        elif self.halted and not halted:
            log.warning("index_resumed", tenant=self._tenant)
        self.halted = halted
        if not halted and revision > self.revision:
            self.revision = revision
            self._remember()

    def saw_failure(self, cause: str) -> None:
        now = ambient.monotonic()
        if now >= self._failures.get(cause, now):
            self._failures[cause] = now + _REPEAT_FAILURE_AFTER
            log.error("index_failed", tenant=self._tenant, cause=cause)

    def _recall(self) -> int:
        try:
            return max(0, int(self._file.read_bytes())) if self._file else 0
        except (OSError, ValueError):
            return 0

    def _remember(self) -> None:
        """Workers share the file with no lock and no sync: a number that is a little low raises no false alarm."""
        if self._file is None:
            return
        try:
            try:
                descriptor = os.open(self._file, os.O_WRONLY)
            except FileNotFoundError:
                make_data_dir(self._file.parent.parent)
                self._file.parent.mkdir(mode=0o700, exist_ok=True)
                descriptor = os.open(self._file, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, b"%020d\n" % self.revision)
            finally:
                os.close(descriptor)
        except OSError as error:
            log.warning("revision_not_saved", tenant=self._tenant, file=str(self._file), cause=error.strerror)
            self._file = None


class BlindWatch(Watch):
    """Tells the script to act whatever the state of the index."""

    def __init__(self) -> None:
        super().__init__()
        self.revision = -1

    def saw(self, revision: int, *, halted: bool) -> None:
        """It learns nothing, so that it stays blind."""
