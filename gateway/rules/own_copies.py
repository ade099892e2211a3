"""What an erasure can say of the sealed copies that the gateway itself has made."""

from enum import StrEnum

from gateway.rules.coverage import Gap
from gateway.rules.verdicts import Reason


class OwnCopies(StrEnum):
    REMOVED = "removed"
    """Neither the index nor its files have any."""
    NOT_CHECKED = "not_checked"
    """The index has none, and its files are an external Redis's."""
    REMAIN = "remain"


EXTERNAL_FILES = "sealed copies in the files, replicas and backups of the external Redis"
IN_UNFINISHED_JOBS = Gap(
    place="sealed copies in the gateway's unfinished jobs",
    advice="They go when those jobs end. Erase again then, to have that checked.",
    reason=Reason.SEALED_COPY_REMAINS,
)
IN_THE_FILES = Gap(
    place="sealed copies in the files of the embedded Redis, which could not be rewritten",
    advice="See index/redis.log in the data directory, and whether the disk is full. The gateway keeps trying.",
    reason=Reason.SEALED_COPY_REMAINS,
)
