// Fetches from the admin API, and fills the page's sections.

const PROMOTIONS = ["promotion_blocked", "promotion_observed"];
const REFRESH_EVERY = 5000;
let tenants = [];

function signOut() {
  sessionStorage.removeItem("memwarden-token");
  location.reload();
}

async function call(path, method = "GET") {
  const response = await fetch(`v1/${path}`, {method, headers: {Authorization: `Bearer ${sessionStorage.getItem("memwarden-token")}`}});
  if (response.status === 401) signOut();
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

// An answer for a tenant that is no longer chosen never arrives.
async function ofTenant(path, query = {}, method = "GET") {
  const tenant = $("#tenant").value;
  const body = await call(`tenants/${encodeURIComponent(tenant)}/${path}?${new URLSearchParams(query)}`, method);
  return tenant === $("#tenant").value ? body : new Promise(() => {});
}

const show = (section, ...nodes) => $(`#${section} > div`).replaceChildren(...nodes.flat());
const reporting = (work) => (...given) => work(...given).catch((error) => { $("#trouble").textContent = error.message; });
const recordLink = (record) => (record ? link(record, () => showLineage(record)) : null);

async function showCharts(span, step) {
  const {counts} = await ofTenant("summary", {since: span, step});
  const forgets = counts.filter((count) => count.event.startsWith("forget_") && count.verdict && count.event !== "forget_pending");
  show("promotions", barChart(counts.filter((count) => PROMOTIONS.includes(count.event)), "reason", span, step));
  show("forgets", barChart(forgets, "verdict", span, step));
}

const act = reporting(async (escalation, action) => {
  const done = await ofTenant(`escalations/${escalation.id}/${action}`, {}, "POST");
  $("#done").textContent = action === "retry"
    ? `Forgetting ${done.forgetting_again} again, hastened ${done.hastened}, nothing to retry for ${done.nothing_to_retry}.`
    : `Acknowledged ${escalation.reason}.`;
  await showEscalations();
});

async function showEscalations() {
  const {escalations} = await ofTenant("escalations");
  const rows = escalations.map((each) => [
    html("span", {class: `badge ${tone(each.verdict)}`}, each.reason),
    html("span", {class: "prose"}, each.meaning),
    html("code", {}, each.route),
    each.count.toLocaleString(),
    link(clock(each.last), () => showDecision(each.decision)),
    recordLink(each.record),
    html("span", {class: "actions"},
      html("button", {click: () => act(each, "retry")}, "Retry"),
      html("button", {click: () => act(each, "acknowledge")}, "Acknowledge")),
  ]);
  show("escalations", rows.length ? table(["Reason", "Meaning", "Route", "Count", "Latest", "Record", ""], rows) : empty("Nothing needs an operator."));
}

async function showEvents(span) {
  const verdict = $("#verdict").value;
  const {events} = await ofTenant("events", {since: span, limit: 50, ...(verdict && {verdict})});
  const rows = events.reverse().map((event) => [
    html("span", {class: "quiet"}, clock(event.timestamp)),
    link(event.event, () => showDecision(event.decision)),
    badge(event.verdict),
    recordLink(event.record),
  ]);
  show("events", rows.length ? table(["Time", "Event", "Verdict", "Record"], rows) : empty("No decision in this time."));
}

function explanation(event) {
  const parts = Object.entries(event.explanation).filter(([, lines]) => lines.length);
  return html("article", {},
    html("h3", {}, event.event, badge(event.verdict), badge(event.reason), html("span", {class: "quiet push"}, clock(event.timestamp))),
    html("dl", {}, parts.flatMap(([part, lines]) => [html("dt", {}, part), html("dd", {}, lines.map((line) => html("p", {}, line)))])));
}

const showDecision = reporting(async (id) => {
  $("#decision input").value = id;
  const {events} = await ofTenant("decisions", {id});
  // What went wrong comes before the cleaning up that followed it.
  events.sort((one, other) => (other.level === "warning") - (one.level === "warning"));
  show("decision", events.length ? events.map(explanation) : empty("No such decision is stored."));
});

const showLineage = reporting(async (id) => {
  $("#lineage input").value = id;
  show("lineage", lineagePicture(await ofTenant("lineage", {id}), showLineage));
  $("#lineage").scrollIntoView({block: "nearest"});
});

const refresh = reporting(async () => {
  const known = tenants.map((tenant) => tenant.name).join();
  ({tenants} = await call("tenants"));
  if (known !== tenants.map((tenant) => tenant.name).join()) {
    $("#tenant").replaceChildren(...tenants.map((tenant) => html("option", {}, tenant.name)));
  }
  const tenant = tenants.find((each) => each.name === $("#tenant").value);
  if (!tenant) throw new Error("This token covers no tenant.");
  $("#about").textContent = `${tenant.mode} · profile ${tenant.profile} · policy ${tenant.policy_revision}`;
  $("#promotions h2").textContent = tenant.mode === "observe" ? "Promotions that would be blocked" : "Blocked promotions";
  const [span, step] = $("#range").value.split(" ").map(Number);
  await Promise.all([showCharts(span, step), showEscalations(), showEvents(span)]);
  $("#trouble").textContent = "";
});

for (const [section, open] of [["decision", showDecision], ["lineage", showLineage]]) {
  const blank = $(`#${section} .empty`), form = $(`#${section} form`);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    open(form.elements[0].value);
  });
  $("#tenant").addEventListener("change", () => {
    form.reset();
    show(section, blank);
  });
}
for (const choice of document.querySelectorAll("select")) choice.addEventListener("change", refresh);
$("#sign-out").addEventListener("click", signOut);
setInterval(() => document.hidden || refresh(), REFRESH_EVERY);
refresh();
