// A record's lineage from left to right: what refers to it, the record, and what it comes from.

const NODE = {width: 210, height: 54, across: 316, down: 70, mostInColumn: 12, mostColumns: 12};

// Each record stands in the column of its shortest way from the root, so cycles end.
function columnsOf(found, nodes) {
  const seen = new Set([found.root]), columns = [[found.root]];
  while (columns.length < NODE.mostColumns) {
    const targets = columns.at(-1).flatMap((key) => nodes.get(key)?.references ?? []).map((edge) => edge.key);
    const next = [...new Set(targets)].filter((key) => !seen.has(key)).slice(0, NODE.mostInColumn);
    if (!next.length) break;
    next.forEach((key) => seen.add(key));
    columns.push(next);
  }
  const referrers = found.referred_to_by.filter((key) => !seen.has(key)).slice(0, NODE.mostInColumn);
  return referrers.length ? [referrers, ...columns] : columns;
}

function drawEdge(from, to, label) {
  const [x1, y1, x2, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.x - 7, to.y + NODE.height / 2];
  return svg("g", {class: "edge"},
    svg("path", {d: `M${x1} ${y1} C${x1 + 45} ${y1} ${x2 - 45} ${y2} ${x2} ${y2}`}),
    svg("path", {class: "head", d: `M${x2} ${y2 - 4} l7 4 l-7 4 z`}),
    svg("text", {x: (x1 + x2) / 2, y: (y1 + y2) / 2 - 5, "text-anchor": "middle"}, shorten(label, 14)));
}

function drawNode(key, node, place, isRoot, follow) {
  const stone = node?.tombstone, id = node?.id ?? key;
  const detail = node ? [node.state, stone ? stone.reason : node.type].filter(Boolean).join(" · ") : "click to trace";
  const whole = stone ? `${id}: ${node.state} at ${stone.time} by ${stone.actor}: ${stone.reason}` : id;
  const classes = `node ${tone(node?.state)}${isRoot ? " root" : ""}${stone ? " gone" : ""}`;
  return svg("g", {class: classes, transform: `translate(${place.x} ${place.y})`, click: () => follow(id)},
    svg("title", {}, whole),
    svg("rect", {width: NODE.width, height: NODE.height, rx: 8}),
    svg("text", {class: "name", x: 12, y: 23}, shorten(id, 23)),
    svg("text", {x: 12, y: 41}, shorten(detail, 32)));
}

function lineagePicture(found, follow) {
  const nodes = new Map(Object.entries(found.nodes)), columns = columnsOf(found, nodes);
  const rows = Math.max(...columns.map((column) => column.length));
  const places = new Map(columns.flatMap((column, across) => column.map((key, down) =>
    [key, {x: 2 + across * NODE.across, y: 2 + (down + (rows - column.length) / 2) * NODE.down}])));
  const edges = [...places].flatMap(([key, place]) => {
    const references = nodes.get(key)?.references ?? (found.referred_to_by.includes(key) ? [{key: found.root, type: "refers to"}] : []);
    return references.filter((edge) => places.has(edge.key)).map((edge) => drawEdge(place, places.get(edge.key), edge.type));
  });
  const boxes = [...places].map(([key, place]) => drawNode(key, nodes.get(key), place, key === found.root, follow));
  const size = {width: (columns.length - 1) * NODE.across + NODE.width + 4, height: (rows - 1) * NODE.down + NODE.height + 4};
  const partial = found.truncated || [...nodes.keys(), ...found.referred_to_by].some((key) => !places.has(key));
  return [
    svg("svg", {...size, class: "graph", role: "img", "aria-label": "Lineage"}, edges, boxes),
    ...(partial ? [empty("There is more than is shown; memwarden lineage lists it.")] : []),
  ];
}
