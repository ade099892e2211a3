// Open escalations. No row moves or leaves by itself: new ones go to the end, and closed ones stay until they are cleared.

function retryOutcome({forgetting_again: again, hastened, nothing_to_retry: idle, about_erasure: aboutErasure}) {
  if (!again && !hastened) {
    return aboutErasure ?? "Nothing to retry: no record here has an unproved forget or overdue work, and writes are never sent again.";
  }
  return [
    again && `Forgetting ${counted(again, "record")} again.`,
    hastened && `Running overdue work on ${counted(hastened, "record")} now.`,
    idle && `${counted(idle, "record")} needed nothing.`,
    "The outcome will show under Decisions.",
    aboutErasure,
  ].filter(Boolean).join(" ");
}

function keepOutcome({kept}) {
  return kept ? `Kept ${counted(kept, "record")}, which the gateway serves again.` : "Nothing to keep: no record here awaits that choice.";
}

// The row knows its tenant, so that an action and its outcome never go to another.
const pathOfRow = ({tenant, escalation}, rest = "") => tenantPath(tenant, `escalations/${encodeURIComponent(escalation.id)}${rest}`);

async function actOn(row, action) {
  const {first} = row.escalation;
  Object.assign(row, {busy: true, failed: false, note: null});
  redraw();
  try {
    const outcome = await call(pathOfRow(row, `/${action}`), "POST");
    if (action === "acknowledge") row.acknowledged = first;
    else row.note = {retry: retryOutcome, keep: keepOutcome}[action](outcome);
  } catch (error) {
    Object.assign(row, {failed: true, note: `Could not ${action}. ${error.message}`});
  }
  row.busy = false;
  redraw();
  refresh();
}

async function toggleRecords(row) {
  try {
    row.records = row.records ? null : (await call(pathOfRow(row))).records;
  } catch (error) {
    Object.assign(row, {failed: true, note: `Could not list the records. ${error.message}`});
  }
  redraw();
}

// The entry itself names only its latest case.
function otherCases(row) {
  const {reason, first, record} = row.escalation;
  // The first decision was made a moment before its escalation was opened, or after.
  const from = new Date(Date.parse(first) - 1000).toISOString();
  const filter = refiltered({reason, kind: null, verdict: null, record: null, range: null, from, to: null});
  return [
    record && button(row.records ? "Hide its records" : "Show its records", () => toggleRecords(row), {class: "link", off: row.closed}),
    selectionLink("decisions", filter, "Decisions with this reason"),
  ];
}

function recordsOfRow({records}) {
  return records && html("div", {class: "records", key: "records"},
    html("p", {class: "quiet"}, `${counted(records.length, "record")}, the latest first. An entry keeps up to 1,000.`),
    html("p", {class: "facts"}, records.map(recordLink)));
}

function escalationRow(row, isListed) {
  const {id, event, reason, verdict, meaning, advice, can_keep: canKeep, route, count, first, last, decision, record} = row.escalation;
  // One that was opened again has another `first`.
  const isAcknowledged = row.acknowledged === first;
  row.closed = isAcknowledged || !isListed;
  const about = {
    off: row.closed || Boolean(row.busy) || isReadOnly(),
    title: isReadOnly() && "This admin token is read-only.",
    "aria-describedby": `escalation-${id}`,
  };
  // A flagged write may well be verified, and still must not look green.
  const severity = row.closed ? null : verdict === "violated" ? verdict : "unverified";
  return html("li", {key: id, class: `escalation ${tone(severity)}${row.closed ? " closed" : ""}`},
    html("div", {class: "story"},
      html("p", {id: `escalation-${id}`}, badge(reason, severity), " ", html("b", {}, meaning || `${event} ended as ${verdict}.`)),
      html("p", {}, advice),
      html("p", {class: "facts quiet"},
        html("span", {}, count > 1 ? [`${counted(count, "time")} since `, moment(first)] : "Once"),
        route && html("code", {}, route),
        html("span", {}, decisionLink(decision, record, ["Evidence of ", moment(last)])),
        recordLink(record),
        count > 1 && otherCases(row)),
      recordsOfRow(row)),
    html("div", {class: "actions"},
      actionButton("Retry", () => actOn(row, "retry"), about),
      canKeep && actionButton("Keep", () => actOn(row, "keep"), about),
      actionButton(isAcknowledged ? "Acknowledged" : row.closed ? "Closed" : "Acknowledge",
        () => actOn(row, "acknowledge"), about)),
    html("p", {class: `note${row.failed ? " bad" : ""}`, role: "status"}, row.note));
}

panel({
  id: "escalations",
  title: "Escalations",
  wide: true,
  request: () => ["escalations"],
  draw({escalations}, {tenant}, memo) {
    const rows = memo.rows ??= new Map(), listed = new Set(escalations.map(({id}) => id));
    for (const escalation of escalations) rows.set(escalation.id, Object.assign(rows.get(escalation.id) ?? {tenant}, {escalation}));
    const items = [...rows].map(([id, row]) => escalationRow(row, listed.has(id)));
    const closed = [...rows].filter(([, row]) => row.closed);
    const clear = () => {
      closed.forEach(([id]) => listed.has(id) || rows.delete(id));
      redraw();
    };
    return [
      html("ul", {onkeydown: moveBetweenRows}, items),
      closed.length === rows.size && empty("Nothing needs an operator."),
      closed.length > 0 && button(`Clear ${closed.length} closed`, clear),
    ];
  },
});
