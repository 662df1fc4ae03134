// SPDX-License-Identifier: GPL-2.0-or-later
// Building blocks. Nothing here parses markup, so text from a run always stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const section = (id, title, ...children) =>
  html("section", { id }, html("h2", {}, title), children);
const note = (...children) => html("p", { class: "note" }, children);

/** Text in which `backquotes` mark code. */
const prose = (text) => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

/** A heading that starts with # is that of a column of numbers. */
function table(headings, rows, attributes = {}) {
  const kind = (column) => (headings[column].startsWith("#") ? { class: "number" } : {});
  const head = headings.map((text, i) => html("th", kind(i), text.replace(/^#/, "")));
  const body = rows.map((row) => html("tr", {}, row.map((cell, i) => html("td", kind(i), cell))));
  return html("div", { class: "scroll" }, html("table", attributes, html("tr", {}, head), body));
}

/** A labelled menu, whose value is an index into `names`. */
function menu(label, names, chosen = 0) {
  const select = html("select", {}, names.map((name, value) => html("option", { value }, name)));
  select.value = chosen;
  return { label: html("label", {}, `${label} `, select), select, value: () => +select.value };
}

const known = Number.isFinite;
const fixed = (value, digits) =>
  known(value)
    ? value.toLocaleString("en",
      { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" })
    : "–";
const whole = (value) => fixed(value, 0);
const brief = (value) =>
  known(value) ? value.toLocaleString("en", { maximumSignificantDigits: 5 }) : "–";
const percent = (share) => (known(share) ? `${fixed(100 * share, 1)}%` : "–");
const change = (share) => (share > 0 ? "+" : "") + percent(share);
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const range = (count) => Array.from({ length: count }, (_, i) => i);

/** The numbers in a column of report/page_data.h. */
function unpack({ type, bytes, low, step }) {
  const text = atob(bytes);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const numbers = new { u8: Uint8Array, u16: Uint16Array, f32: Float32Array }[type](raw.buffer);
  return low === undefined ? numbers : new Float64Array(numbers).map((n) => low + step * n);
}

function saveSvg(drawing, name) {
  const file = new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(file);
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Draws again whenever one of the `menus` changes. */
function figure(name, caption, draw, menus = [], more = []) {
  const frame = html("div", { class: "scroll" }, draw());
  const save = html("button", { class: "save", click: () => saveSvg(frame.firstChild, name) },
    "Save as SVG");
  for (const { select } of menus)
    select.addEventListener("change", () => frame.replaceChildren(draw()));
  return html("figure", { id: name },
    html("div", { class: "controls" }, menus.map(({ label }) => label), more, save),
    frame, html("figcaption", {}, caption));
}
