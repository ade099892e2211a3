// The stored decisions, a page at a time.

const PAGE_SIZE = 25;
const KINDS = new Map([
  ["", ["Every event", {}]],
  ["blocked", ["Blocked promotions", {event: "promotion_blocked"}]],
  ["observed", ["Observed promotions", {event: "promotion_observed"}]],
  ["forgets", ["Forgets", FORGETS]],
]);

function decisionFilters({kind = "", verdict = "", reason = "", record}) {
  const codes = (name) => $("main").dataset[name].split(" ").map((code) => [code, code]);
  const set = (name) => (value) => go(refiltered({[name]: value}));
  return html("div", {class: "filters", key: "filters"},
    choice("Event", kind, [...KINDS].map(([name, [text]]) => [name, text]), set("kind")),
    choice("Verdict", verdict, [["", "Every verdict"], ["violated,unverified,partial", "Not as asked"], ...codes("verdicts")], set("verdict")),
    choice("Reason", reason, [["", "Every reason"], ...codes("reasons")], set("reason")),
    idForm("Only this record", record, "Filter", set("record")));
}

function decisionRow({timestamp, event, decision, verdict, reason, record}, view) {
  const isPicked = decision === view.decision && (!view.about || record === view.about);
  return html("tr", {key: `${timestamp} ${decision} ${event} ${record}`, "aria-current": isPicked},
    html("td", {class: "quiet"}, moment(timestamp)),
    html("td", {}, decisionLink(decision, record, event)),
    html("td", {}, badge(verdict), " ", reason && html("small", {class: "quiet"}, reason)),
    html("td", {}, recordLink(record)));
}

// New rows would push the one that is being aimed at away.
function isBeingRead() {
  return $("#decisions tbody :focus-visible") || (matchMedia("(hover: hover)").matches && $("#decisions tbody:hover"));
}

panel({
  id: "decisions",
  title: "Decisions",
  request(view) {
    const {kind = "", verdict, reason, record} = view, events = KINDS.get(kind)?.[1] ?? {event: kind};
    return ["events", {...periodOf(view).query, ...events, verdict, reason, record, limit: PAGE_SIZE, before: pagesOf(view, "pages").at(-1)}];
  },
  controls: (view, {shown, isBehind}) => [pager(view, "pages", shown?.older, isBehind && badge("New ones wait", "pending")), decisionFilters(view)],
  draw(answer, view, memo) {
    if (!memo.shown || !isBeingRead()) memo.shown = answer;
    const {events} = memo.shown;
    memo.isBehind = JSON.stringify(events.at(-1)) !== JSON.stringify(answer.events.at(-1));
    if (!events.length) return empty("No decision in this time matches.");
    return html("table", {},
      html("thead", {}, html("tr", {}, ["Time", "Event", "Verdict", "Record"].map((text) => html("th", {}, text)))),
      html("tbody", {onkeydown: moveBetweenRows}, events.toReversed().map((event) => decisionRow(event, view))));
  },
});
