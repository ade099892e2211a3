"""What a selector or a template can see, which depends on where in a profile it stands."""

from enum import Enum


class Sees(Enum):
    """Marks a key. It holds for all that is below the key, up to the next mark. The value is for the manual."""

    REQUEST = "`path`, `query`, `headers`, `body`"
    ITEM = "the request, and `item` where the route has items"
    REPLY = "`status`, `headers`, `body`"
    RESULTS = "the reply and `request`"
    RESULT = "the reply, `request` and `item`"
    READ_BACK = "the reply, and the record as `item`"
    RECORD = "the fields of one record or hit"
    SUCCESS = "the request, `count` and `addresses`"
    SCOPE = "`scope`"
    POLL = "`handle` and `scope`"
    ADDRESS = "the parts of the address, and `scope`"
    SURFACE = "the parts of the address, `scope`, `content` and `record`"
    CREATE = "the parts of the address, `scope`, `content`, `level`, `ttl` and `aliases`"
    TOMBSTONE = "the parts of the address, `scope`, `marker` and `decision`"
    CONDITION = "the parts of the address, `scope` and `record`"
    MARKER = "`marker` and `decision`"
    RESTORE = "the parts of the address, `scope`, `record`, `level`, `ttl_seconds` and, for a sliding TTL, `ttl`"


class NamesOf(Enum):
    """Marks a list of names, or a mapping whose keys are names, and says what they name."""

    DIMENSIONS = "a dimension"
    LEVELS = "a level"
    ADDRESS = "a part of the address"
    KINDS = "a kind"
    SURFACES = "a surface"
    PROBES = "by_id or a surface"
    FOLDS = "id or a surface"


class IsSelector:
    """Marks JMESPath."""


class IsTemplate:
    """Marks JSON with `{{ selector }}` slots."""
