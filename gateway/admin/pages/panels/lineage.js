// A record's lineage in steps: what refers to it, the record, and what it comes from. Steps wrap, so nothing is cut off.

// A referrer is named only by its key, which may be folded. Its own lineage has the id as spelt, and is asked for once.
const spellings = new Map();

async function loadLineage(path) {
  const found = await call(path);
  const referrers = await Promise.all(found.referred_to_by.map(async (key) => {
    const own = `${path.split("?")[0]}?${queryOf({id: key})}`;
    if (!found.nodes[key]?.id && !spellings.has(own)) spellings.set(own, await call(own).then(({root, nodes}) => nodes[root].id));
    return spellings.get(own) ?? found.nodes[key].id;
  }));
  return {...found, referrers};
}

// Each record stands in the step of its shortest way from the root, so cycles end.
function stepsFrom(root, nodes) {
  const seen = new Set([root]), steps = [];
  for (let keys = [root]; keys.length;) {
    steps.push(keys.map((key) => nodes.get(key)));
    const targets = new Set(steps.at(-1).flatMap((node) => node.references.map((edge) => edge.key)));
    keys = [...targets].filter((key) => nodes.has(key) && !seen.has(key));
    keys.forEach((key) => seen.add(key));
  }
  return steps;
}

function recordFacts({id, tombstone, expires, references}, nodes) {
  const edges = [...Map.groupBy(references, (edge) => edge.type)].map(([type, some]) =>
    [type, some.map(({key}) => html("code", {}, nodes.get(key)?.id ?? key))]);
  const facts = tombstone ? [
    ["Forgotten", fullMoment(tombstone.time)],
    ["Reason", tombstone.reason],
    ["By", tombstone.actor],
    ["Verdict", decisionLink(tombstone.id, id, tombstone.verdict)],
    ["Restorable until", tombstone.restorable_until && fullMoment(tombstone.restorable_until)],
  ] : [["Expires", expires && fullMoment(expires)]];
  return html("dl", {}, [...facts, ...edges].map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)]));
}

function holdOnRecord({id, reason, certain}) {
  return html("p", {key: id}, badge(certain ? "legal hold" : "perhaps under a legal hold", "held"), " ", decisionLink(id, null, reason));
}

function recordCard(node, nodes, isRoot) {
  return html("li", {key: node.key, class: `node ${tone(node.state)}${isRoot ? " root" : ""}${node.tombstone ? " gone" : ""}`},
    html("p", {class: "name"}, recordLink(node.id), badge(node.state), html("span", {class: "quiet"}, node.type)),
    recordFacts(node, nodes),
    node.legal_holds.map(holdOnRecord),
    isRoot && html("p", {}, selectionLink("decisions", refiltered({record: node.id, kind: null, verdict: null, reason: null}), "Its decisions")));
}

const lineageStep = (title, cards) => html("div", {class: "step", key: title}, html("h3", {}, title), html("ul", {}, cards));

panel({
  id: "lineage",
  title: "Lineage",
  wide: true,
  idle: "Pick a record to see where it comes from.",
  request: ({lineage}) => lineage && ["lineage", {id: lineage}],
  load: loadLineage,
  controls: (view) => idForm("Record id", view.lineage, "Trace", (lineage) => go({lineage})),
  draw(found, view) {
    const nodes = new Map(Object.entries(found.nodes)), root = nodes.get(found.root);
    if (root.state === "unknown") {
      if (!found.referrers.length && !root.legal_holds.length) return empty(`The index knows no record ${view.lineage}.`);
      nodes.set(found.root, {...root, id: view.lineage});
    }
    const titleOf = (step) => ["This record", "Comes from"][step] ?? `${step} steps back`;
    return [
      html("div", {class: "steps"},
        found.referrers.length > 0
          && lineageStep("Referred to by", found.referrers.map((id) => html("li", {key: id, class: "node grey"}, recordLink(id)))),
        stepsFrom(found.root, nodes).map((some, step) => lineageStep(titleOf(step), some.map((node) => recordCard(node, nodes, !step))))),
      found.truncated && empty("There is more than is shown. Pick a record at the edge to go on from there."),
    ];
  },
});
