// The header, and the loop: the URL says what to ask for, and the page is drawn from the URL and the answers.

const REFRESH_EVERY = 5000;
const tenantsFeed = new Feed(show);
const isReadOnly = () => Boolean(tenantsFeed.state.answer?.read_only);
const feeds = [tenantsFeed, ...panels.map((each) => each.feed)];

function timeInput(label, name, view) {
  const time = new Date(view[name]);
  const local = new Date(time - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
  const onchange = ({target}) => { if (target.value) go(refiltered({[name]: new Date(target.value).toISOString()})); };
  return html("label", {}, label, html("input", {type: "datetime-local", max: "9999-12-31T23:59", value: local, onchange}));
}

function periodControls(view) {
  const {name, seconds} = periodOf(view), now = Math.ceil(Date.now() / 60_000) * 60_000;
  const options = [...Object.entries(RANGES).map(([range, [, text]]) => [range, text]), ["custom", "From … to …"]];
  const choose = (range) => go(range === "custom" ? between(now - seconds * 1000, now) : refiltered({range, from: null, to: null}));
  return [
    choice("Time range", name, options, choose),
    name === "custom" && html("span", {class: "period", key: "period"}, timeInput("From", "from", view), timeInput("To", "to", view)),
  ];
}

function switchTenant(tenant) {
  go(refiltered({tenant, record: null, decision: null, about: null, lineage: null, subject: null, erasures: null}));
}

function drawHeader(view, tenants) {
  const tenant = tenants.find((each) => each.name === view.tenant);
  patch($("header"),
    html("h1", {class: "brand"}, "memwarden"),
    choice("Tenant", view.tenant ?? "", tenants.map(({name}) => [name, name]), switchTenant),
    html("span", {class: "about quiet", key: "about"},
      tenant && [badge(tenant.mode), ` profile ${tenant.profile} · policy ${tenant.policy_revision} · times in ${ZONE}`]),
    isReadOnly() && badge("read-only token"),
    periodControls(view),
    button("Sign out", signOut));
}

function troubleOf(view) {
  const {answer, error} = tenantsFeed.state;
  const stale = panels.map((each) => each.feed.state).filter((state) => state.answer && state.error);
  if (stale.length) return `${stale[0].error} What is marked stale is from ${clock(Math.min(...stale.map(({at}) => at)))}. Trying again.`;
  if (answer && !answer.tenants.length) return "This token covers no tenant.";
  return periodOf(view).seconds < 0 ? "The time range ends before it begins." : error;
}

function show() {
  const tenants = tenantsFeed.state.answer?.tenants ?? [];
  if (!currentView().tenant && tenants.length) history.replaceState(null, "", linkTo({tenant: tenants[0].name}));
  const view = currentView();
  document.title = view.tenant ? `${visible(view.tenant)} · memwarden` : "memwarden";
  drawHeader(view, tenants);
  for (const each of panels) {
    followView(each, view);
    drawPanel(each, view);
  }
  patch($("#trouble"), troubleOf(view));
}

function refresh() {
  if (!document.hidden) feeds.forEach((feed) => feed.refresh());
}

$("main").append(...panels.map((each) => each.section));
patch($("nav"), panels.map(({title, section}) => button(title, () => jumpTo(section))));
addEventListener("hashchange", show);
addEventListener("redraw", show);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, REFRESH_EVERY);
tenantsFeed.follow("tenants");
show();
