"""A certificate's line for each level at which an erasure is checked, from its receipt."""

from collections.abc import Mapping
from typing import Any

from gateway.rules.erasure_scan import ScanState
from gateway.rules.own_copies import OwnCopies

_WHY_NO_SCAN = {
    ScanState.SWITCHED_OFF: "Not checked: the policy has switched the scan off.",
    ScanState.NO_DATABASE: "Not checked: the gateway cannot reach the store's database.",
    ScanState.NO_TEXT: "Not checked: the erasure met no text that a copy could be told by.",
}
_OWN_COPIES = {
    OwnCopies.REMOVED: "Checked: the gateway's index and its files hold no sealed copy.",
    OwnCopies.NOT_CHECKED: "Removed from the gateway's index. The files of its external Redis were not checked.",
    OwnCopies.REMAIN: "A sealed copy remains in the gateway.",
}


def levels_in(claims: Mapping[str, Any]) -> list[tuple[str, str]]:
    """None for a client's own forget, or for a receipt of an earlier release."""
    if not (scan := claims.get("scan")):
        return []
    why_not = _WHY_NO_SCAN.get(scan["state"], None if scan["tables"] else "Not checked: the scan failed.")
    return [
        ("API", f"Checked: {sum(claims['counts'].values())} record(s), by the store's own reads."),
        ("Tables", why_not or _tables(scan)),
        ("Bytes", why_not or _bytes(scan)),
        ("The gateway's own copies", _OWN_COPIES[claims["own_copies"]]),
    ]


def _tables(scan: Mapping[str, Any]) -> str:
    where = "; ".join(f"{count} table(s) of {database}" for database, count in scan["tables"].items())
    found = [f"{scan['rows']} copy(ies) remain."] if scan["rows"] else []
    if others := scan["in_other_records"]:
        found.append(f"{others} row(s) of other records or threads have such a text. They stay, and do not count.")
    said = f"Searched for {scan['texts']} erased text(s): {where}. {' '.join(found) or 'No copy was found.'}"
    if scan["too_short"] or scan["too_common"]:
        said += f" {scan['too_short']} value(s) were too short or generic to tell, and {scan['too_common']} too common."
    return said


def _bytes(scan: Mapping[str, Any]) -> str:
    found = " ".join(f"{each['place']}: {each['count']}. {each['advice']}" for each in scan["in_bytes"])
    said = [f"Searched: the free pages and logs of {', '.join(scan['files'])}."] if scan["files"] else []
    if found or scan["files"]:
        said.append(f"These do not count in the verdict. {found}" if found else "No copy was found.")
    if others := [database for database in scan["tables"] if database not in scan["files"]]:
        said.append(f"Not checked: the files of {', '.join(others)}, which the scan could not read.")
    return " ".join(said)
