// One erasure, as its row and its evidence both show it. The verdict is today's, with the signed one beside it.

// Saved, not shown: `verify` needs the file as it was signed, and a link could not carry the token.
async function saveCertificate(tenant, decision, notes) {
  notes.delete(decision);
  try {
    const {html: page, claims} = await call(tenantPath(tenant, `erasures/${encodeURIComponent(decision)}/certificate`));
    const href = URL.createObjectURL(new Blob([page], {type: "text/html"}));
    html("a", {href, download: `${claims.found_nothing ? "search" : "erasure"}-${decision}.html`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    notes.set(decision, `Could not issue the certificate. ${error.message}`);
  }
  redraw();
}

// `story` says what is certified, and `memo` is that of the panel.
function certifiable({decision, state, isReady}, story, tenant, memo) {
  const notes = memo.notes ??= new Map();
  return html("li", {key: decision, class: `request ${tone(state)}`},
    html("div", {class: "story"}, story),
    html("div", {class: "actions"}, actionButton("Certificate", () => saveCertificate(tenant, decision, notes), {off: !isReady})),
    html("p", {class: "note bad", role: "status"}, notes.get(decision)));
}

const verdictCounts = (counts) => Object.entries(counts).map(([verdict, count]) => `${count.toLocaleString()} ${verdict}`).join(", ");

function erasureProgress({finished, listed, stalled, hidden, settled, counts}) {
  if (finished) return verdictCounts(counts) || "No records";
  const soFar = `${counted(hidden, "record")} handled so far${settled ? `: ${verdictCounts(counts)}` : ""}`;
  if (stalled) return soFar;
  // How many there are is known only once the last list has ended.
  return [html("progress", listed && hidden ? {max: hidden, value: settled} : {}), " ", soFar];
}

function erasureTrouble({finished, stalled, verdict, meaning}) {
  if (stalled) return html("p", {}, "Failing since ", moment(stalled.since), `. ${stalled.cause} The gateway keeps trying.`);
  return finished && verdict !== "absent" && meaning && html("p", {}, meaning);
}

function signedVerdict({signed, came_back: cameBack}) {
  if (!signed) return null;
  return [`Signed as ${signed.verdict} at `, moment(signed.time), cameBack > 0 && `; since then a record came back ${counted(cameBack, "time")}`];
}

function erasureRow(erasure, tenant, memo) {
  const {decision, time, record, selection, operator, actor, stated_reason: why, finished, stalled, verdict, reason, receipt} = erasure;
  const state = stalled ? "stalled" : verdict;
  const story = [
    html("p", {}, badge(state), " ", finished && badge(reason, state), " ",
      html("b", {}, selection ? selectionInWords(selection) : ["Record ", recordLink(record)])),
    erasureTrouble(erasure),
    html("p", {class: "facts"}, html("span", {}, erasureProgress(erasure)), html("span", {class: "quiet"}, signedVerdict(erasure))),
    html("p", {class: "facts quiet"},
      html("span", {}, `Asked by ${actor ?? operator}: ${why}`),
      time && html("span", {}, decisionLink(decision, null, ["Evidence of ", moment(time)]))),
  ];
  return certifiable({decision, state, isReady: Boolean(receipt)}, story, tenant, memo);
}
