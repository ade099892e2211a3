"""`memwarden lineage` and `memwarden restore`."""

import os
from typing import Annotated, Any

import typer
from rich.text import Text
from rich.tree import Tree

from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.terminal import fail, out, plain, print_json

RecordId = Annotated[str, typer.Argument(metavar="ID", help="The record's id. For LangGraph: NAMESPACE/KEY.")]
Actor = Annotated[str | None, typer.Option(help="Who is acting, for the ledger.")]
VendorHeaders = Annotated[
    list[str] | None,
    typer.Option(
        "--vendor-header",
        metavar="'NAME: VALUE'",
        help="A credential for the vendor, if the tenant has no service credential. Or set MEMWARDEN_VENDOR_HEADER.",
    ),
]
_DEEPEST = 50


def action_body(actor: str | None, vendor_headers: list[str] | None) -> dict[str, Any]:
    lines = vendor_headers or os.environ.get("MEMWARDEN_VENDOR_HEADER", "").splitlines()
    pairs = [line.partition(":") for line in lines]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        fail("a vendor header looks like 'Authorization: Bearer KEY'")
    return {"actor": actor, "vendor_headers": {name.strip(): value.strip() for name, _, value in pairs}}


def _label(node: dict[str, Any], edge: str | None) -> Text:
    label = Text(f"{plain(edge)} " if edge else "", style="dim")
    label.append(plain(node["id"]), style="bold not dim")
    label.append(f" ({plain(node['type'])})" if node.get("type") else "", style="not dim")
    label.append(f" {node['state']}", style="not dim " + ("red" if node.get("tombstone") else "green"))
    if stone := node.get("tombstone"):
        label.append(
            plain(f": tombstone {stone['id']}, {stone['time']}, reason {stone['reason']!r}, by {stone['actor']}"),
            "not dim",
        )
    for hold in node.get("legal_holds", ()):
        held = "under" if hold["certain"] else "perhaps under"
        label.append(plain(f"; {held} the legal hold {hold['id']} ({hold['reason']})"), "not dim")
    return label


def lineage_tree(found: dict[str, Any]) -> Tree:
    nodes, drawn = found["nodes"], {found["root"]}

    def grow(tree: Tree, key: str, depth: int) -> None:
        for edge in nodes[key]["references"]:
            node = nodes.get(edge["key"], {"id": edge["key"], "state": "not followed"})
            branch = tree.add(_label(node, edge["type"]))
            if node.get("references") and (edge["key"] in drawn or depth >= _DEEPEST):
                branch.add(Text("(see above)" if edge["key"] in drawn else "(more with --json)", style="dim"))
            elif edge["key"] in nodes:
                drawn.add(edge["key"])
                grow(branch, edge["key"], depth + 1)

    root = Tree(_label(nodes[found["root"]], None))
    grow(root, found["root"], 0)
    return root


def lineage(
    record: RecordId,
    tenant: TenantName = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Show what a record derives from, down to live records and tombstones."""
    gateway = Admin(admin, config, data_dir)
    found = gateway.call("GET", f"{gateway.path_of(tenant)}/lineage", params={"id": record})
    if as_json:
        return print_json(found)
    out.print(lineage_tree(found), soft_wrap=False)
    if found["referred_to_by"]:
        out.print(f"Referred to by: {plain(', '.join(found['referred_to_by']))}")
    if found["truncated"]:
        out.print("There is more than is shown.")
    return None


def restore(
    record: RecordId,
    tenant: TenantName = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Bring a tombstoned record back, within its restore window.

    The record is written and checked like any other, with its scope and deadline. With no other credential, the one
    that made the forget is used.
    """
    gateway = Admin(admin, config, data_dir)
    done = gateway.call(
        "POST", f"{gateway.path_of(tenant)}/restores", json={"record": record, **action_body(actor, vendor_header)}
    )
    if as_json:
        return print_json(done)
    return out.print(f"Restored {plain(record)}: {done['verdict']} (decision {done['decision']})")
