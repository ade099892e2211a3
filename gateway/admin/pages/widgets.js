// The small parts that panels are made of.

const TONES = {
  verified: "green", enforced: "teal", absent: "grey", pending: "blue", partial: "amber", unverified: "orange",
  violated: "red", scope_widened: "red", ttl_dropped: "amber", ttl_lengthened: "orange",
  visible_to_outsider: "purple", merged_into_wider_record: "blue",
  live: "green", contained: "amber", tombstoned: "purple", erased: "red", deleted: "red", blocked: "red",
  enforce: "green", observe: "amber", stalled: "orange", held: "purple",
};
const tone = (name) => (Object.hasOwn(TONES, name) ? TONES[name] : "grey");
const badge = (name, like = name) => name && html("span", {class: `badge ${tone(like)}`}, name);
const empty = (text) => html("p", {class: "empty"}, text);
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

const TIME_OF_DAY = {hour: "2-digit", minute: "2-digit", hourCycle: "h23"};
const ZONE = new Intl.DateTimeFormat([], {timeZoneName: "short"}).formatToParts().find(({type}) => type === "timeZoneName").value;
const DAY = {month: "short", day: "numeric"};

function clock(time) {
  const date = new Date(time), isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], {...(!isToday && DAY), ...TIME_OF_DAY, second: "2-digit"});
}

const moment = (time) => html("time", {datetime: time, title: time}, clock(time));
const fullMoment = (time) => html("time", {datetime: time, title: time},
  new Date(time).toLocaleString([], {year: "numeric", ...DAY, ...TIME_OF_DAY, second: "2-digit"}));

// A link that picks something, and brings the panel that shows it into sight.
function selectionLink(panelId, changes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    reveal(panelId);
  };
  return html("a", {href: linkTo(changes), onclick}, children);
}

const recordLink = (id) => id && selectionLink("lineage", {lineage: id}, html("code", {}, id));
const decisionLink = (decision, about, text) => selectionLink("evidence", {decision, about}, text);

function selectionInWords({subject, scopes, by_text: byText, type, written_before: before}) {
  const places = scopes.map((scope) => Object.entries(scope).map((pair) => pair.join("=")).join(" ")).join("; ");
  return [
    subject ? ["Subject ", html("code", {}, subject)] : ["Scope ", html("code", {}, places)],
    byText && ", with a given text",
    type && [", of type ", html("code", {}, type)],
    before && [", written before ", fullMoment(before)],
  ];
}

// Unlike a disabled button, one that is `off` keeps the focus.
function button(text, act, {off = false, ...attributes} = {}) {
  return html("button", {type: "button", "aria-disabled": off, onclick: off ? null : act, ...attributes}, text);
}

// A button that changes something: a double click is one press.
const actionButton = (text, act, attributes) => button(text, (event) => { if (event.detail < 2) act(); }, attributes);

// A value that a link brought is shown even if it is none of the options.
function choice(label, value, options, choose) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return html("select", {key: label, "aria-label": label, value, onchange: (event) => choose(event.target.value)},
    all.map(([each, text]) => html("option", {key: each, value: each}, text)));
}

function idForm(label, value, verb, choose) {
  const onsubmit = (event) => {
    event.preventDefault();
    const input = event.target.elements[0];
    choose(input.value = input.value.trim());
  };
  const typing = {autocomplete: "off", autocapitalize: "none", spellcheck: "false"};
  return html("form", {onsubmit},
    html("input", {"aria-label": label, placeholder: label, value: value ?? "", ...typing}), html("button", {}, verb));
}

// The part `name` of the view holds where each page so far begins.
const pagesOf = (view, name) => view[name]?.split(".") ?? [];

function pager(view, name, older, remark) {
  const pages = pagesOf(view, name), turn = (to) => () => go({[name]: to.join(".")});
  return html("div", {class: "pager", key: "pager"},
    html("span", {class: "quiet"}, remark || `Page ${pages.length + 1}`),
    button("Newest", turn([]), {off: !pages.length}),
    button("Newer", turn(pages.slice(0, -1)), {off: !pages.length}),
    button("Older", turn([...pages, older]), {off: !older}));
}

// The up and down arrows go to the same control in the next row.
function moveBetweenRows(event) {
  const way = {ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling"}[event.key];
  const row = [...event.currentTarget.children].find((each) => each.contains(event.target));
  if (!way || !row?.[way]) return;
  const controlsOf = (each) => [...each.querySelectorAll("a, button")];
  const controls = controlsOf(row[way]);
  (controls[controlsOf(row).indexOf(event.target)] ?? controls[0])?.focus();
  event.preventDefault();
}
