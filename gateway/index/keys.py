"""The name of every key. docs/storage.md describes what each holds."""

FORMAT = 3
FORMAT_KEY = "memwarden:format"
KEYRING_KEY = "memwarden:keyring"


def stores_key(tenant: str) -> str:
    return f"memwarden:stores:{tenant}"


class Keys:
    """One index's keys share a hash tag, so one script may touch them all, on Redis Cluster too."""

    def __init__(self, tenant: str, index: str = "") -> None:
        """A tenant has an index for each of its stores. No tenant's name has a slash."""
        self.prefix = prefix = f"mw1:{{{tenant}/{index}}}:" if index else f"mw1:{{{tenant}}}:"
        self.meta = prefix + "meta"
        self.identity = prefix + "identity"
        self.records = prefix + "records"
        self.renewals = prefix + "renewals"
        self.aliases = prefix + "aliases"
        self.locks = prefix + "holds"
        self.queued = prefix + "queued"
        self.due = prefix + "due"
        self.ledger = prefix + "ledger"
        self.checkpoints = prefix + "checkpoints"
        self.trimmed = prefix + "trimmed"
        self.escalations = prefix + "escalations"
        self.decisions = prefix + "decisions"
        self.legal_holds = prefix + "legal-holds"
        self.awaiting_release = prefix + "awaiting-release"
        self.erasures = prefix + "erasures"

    def referrers(self, key: str) -> str:
        return f"{self.prefix}in:{key}"

    def intents(self, fingerprint: str) -> str:
        return f"{self.prefix}intents:{fingerprint}"

    def forgotten_texts(self, fingerprint: str) -> str:
        return f"{self.prefix}bars:{fingerprint}"

    def expiring(self, tag: str) -> str:
        return f"{self.prefix}expiring:{tag}"

    def derived(self, key: str) -> str:
        return f"{self.prefix}derived:{key}"

    def copy(self, key: str) -> str:
        return f"{self.prefix}copy:{key}"

    def job_copy(self, job: str, key: str) -> str:
        return f"{self.prefix}job-copy:{job}:{key}"

    def shifted(self, query: str) -> str:
        return f"{self.prefix}shifted:{query}"

    def bookmarks(self, query: str, page: str) -> str:
        return f"{self.prefix}bookmarks:{query}:{page}"

    def job(self, job: str) -> str:
        return f"{self.prefix}job:{job}"

    def sweep(self, sweep: str, part: str) -> str:
        return f"{self.prefix}sweep:{sweep}:{part}"

    def notes(self, topic: str) -> str:
        return f"{self.prefix}notes:{topic}"

    def receipt(self, decision: str) -> str:
        return f"{self.prefix}receipt:{decision}"

    def verdict_changes(self, decision: str) -> str:
        return f"{self.prefix}verdict-changes:{decision}"

    def stall(self, job: str) -> str:
        return f"{self.prefix}stall:{job}"

    def decision(self, decision: str) -> str:
        return f"{self.prefix}decision:{decision}"

    def escalation(self, escalation: str) -> str:
        return f"{self.prefix}escalation:{escalation}"
