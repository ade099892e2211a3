// One decision in plain words: what was asked, found and done.

const MOST_EXPLAINED = 50;

function explanation({event, verdict, reason, timestamp, explanation}) {
  const parts = Object.entries(explanation).filter(([, lines]) => lines.length);
  return html("article", {},
    html("h3", {}, event, badge(verdict), badge(reason, verdict), html("span", {class: "quiet push"}, moment(timestamp))),
    html("dl", {}, parts.map(([part, lines]) => [html("dt", {}, part), html("dd", {}, lines.map((line) => html("p", {}, line)))])));
}

// An erasure outlives its events, and they tell only of their own moments. So its state today comes first.
function certifiedBy({decision, erasure, found_nothing: foundNothing}, tenant, memo) {
  if (erasure) return erasureRow(erasure, tenant, memo);
  return foundNothing && certifiable({decision, isReady: true}, html("p", {}, html("b", {}, "This search found nothing.")), tenant, memo);
}

panel({
  id: "evidence",
  title: "Evidence",
  idle: "Pick a decision to see what was asked, found and done.",
  request: ({decision}) => decision && ["decisions", {id: decision}],
  controls: (view) => idForm("Decision id", view.decision, "Explain", (decision) => go({decision, about: null})),
  draw(answer, {tenant, about = null}, memo) {
    const {events} = answer, certified = certifiedBy(answer, tenant, memo);
    // Of many records, the picked one or else the sum comes first; and what went wrong comes before the cleaning up that followed it.
    const weight = ({record, verdict, level}) => 2 * (record === about && verdict !== "pending") + (level === "warning");
    const ordered = events.toSorted((one, other) => weight(other) - weight(one));
    if (!events.length && !certified) return empty("No such decision is stored for this tenant.");
    return [
      certified && html("ul", {}, certified),
      ordered.slice(0, MOST_EXPLAINED).map(explanation),
      events.length > MOST_EXPLAINED && empty(`These are the first ${MOST_EXPLAINED} events. Pick any other under Decisions.`),
    ];
  },
});
