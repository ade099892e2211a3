// Stacked bars of the summary's counts, split by one of their fields.

const CHART = {width: 640, height: 150, left: 34, top: 8, bottom: 22};

function totalsBy(counts, field) {
  const totals = new Map();
  for (const count of counts) totals.set(count[field], (totals.get(count[field]) ?? 0) + count.count);
  return totals;
}

// An even number with few digits, so that the middle line is a whole one too.
function roundUp(value) {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value / 2)));
  return Math.ceil(value / unit) * unit;
}

function barChart(counts, field, span, step) {
  const {width, height, left, top, bottom} = CHART, floor = height - bottom;
  const slots = span / step + 1, first = (Math.floor(Date.now() / 1000 / step) + 1 - slots) * step;
  const totals = [...totalsBy(counts, field)].sort((one, other) => other[1] - one[1]);
  const peak = roundUp(Math.max(2, ...totalsBy(counts, "start").values()));
  const pitch = (width - left) / slots, scale = (floor - top) / peak;

  const grid = [0, peak / 2, peak].flatMap((value) => [
    svg("line", {class: "grid", x1: left, x2: width, y1: floor - value * scale, y2: floor - value * scale}),
    svg("text", {x: left - 6, y: floor - value * scale + 4, "text-anchor": "end"}, value.toLocaleString("en", {notation: "compact"})),
  ]);
  const times = [0.1, 0.3, 0.5, 0.7, 0.9].map((share) => Math.round(share * (slots - 1))).map((slot) =>
    svg("text", {x: left + (slot + 0.5) * pitch, y: height - 4, "text-anchor": "middle"}, clock((first + slot * step) * 1000, span > 86400, null)));

  const stacked = new Array(slots).fill(0);
  const bars = totals.flatMap(([name]) => counts.filter((count) => count[field] === name)).map((count) => {
    const slot = Math.min(Math.max(Math.round((Date.parse(count.start) / 1000 - first) / step), 0), slots - 1);
    stacked[slot] += count.count;
    const box = {x: left + slot * pitch + 1.5, y: floor - stacked[slot] * scale, width: pitch - 3, height: count.count * scale};
    return svg("rect", {class: `bar ${tone(count[field])}`, rx: 1.5, ...box}, svg("title", {}, `${clock(count.start)} ${count[field]}: ${count.count}`));
  });

  const legend = totals.map(([name, total]) => html("li", {class: tone(name)}, html("b", {}, total.toLocaleString()), ` ${name}`));
  return [
    html("ul", {class: "legend"}, legend.length ? legend : html("li", {class: "grey"}, "None in this time")),
    svg("svg", {viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img", "aria-label": `Counts by ${field} over time`}, grid, times, bars),
  ];
}
