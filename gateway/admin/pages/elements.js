"use strict";
// Every node is made here, and strings only ever become text nodes: ids and reasons are other people's text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null).map((child) => (child instanceof Node ? child : visible(child))));
  return node;
}

// Control characters, and those that turn the direction of writing, are shown as escapes.
function visible(text) {
  return String(text).replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const $ = (selector) => document.querySelector(selector);
const empty = (text) => html("p", {class: "empty"}, text);
const link = (text, click) => html("button", {class: "link", title: text, click}, text);
const shorten = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

const TONES = {
  verified: "green", enforced: "teal", absent: "grey", pending: "blue", partial: "amber", unverified: "orange",
  violated: "red", scope_widened: "red", ttl_dropped: "amber", ttl_lengthened: "orange",
  visible_to_outsider: "purple", merged_into_wider_record: "blue",
  live: "green", contained: "amber", tombstoned: "purple", erased: "red", deleted: "red", blocked: "red",
};
const tone = (name) => (Object.hasOwn(TONES, name) ? TONES[name] : "grey");
const badge = (name) => (name ? html("span", {class: `badge ${tone(name)}`}, name) : null);

function clock(time, withDay = Date.now() - new Date(time) > 864e5, seconds = "2-digit") {
  const day = withDay ? {month: "short", day: "numeric"} : {};
  return new Date(time).toLocaleString([], {...day, hour: "2-digit", minute: "2-digit", second: seconds || undefined, hourCycle: "h23"});
}

function table(headings, rows) {
  const row = (tag) => (cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, html("thead", {}, row("th")(headings)), html("tbody", {}, rows.map(row("td"))));
}
