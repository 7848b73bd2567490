// Wording, and the one way by which text enters the page: as text nodes, never as markup.
/* exported METRICS, METRIC_NOUNS, byId, countsText, element, quantity, shorten */

/** @type {Metric[]} */
const METRICS = ["blocks", "insts", "calls", "address_ops", "bytes"];
const METRIC_NOUNS = { blocks: "block", insts: "inst", calls: "call", address_ops: "addr op", bytes: "byte" };
const NUMBER_FORMAT = new Intl.NumberFormat("en-US");

/** @param {number} number */
function grouped(number) {
  return NUMBER_FORMAT.format(number);
}

/** @param {number} number @param {string} noun One whose plural adds an `s`. */
function quantity(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Counts} counts */
function countsText(counts) {
  return METRICS.map((metric) => quantity(counts[metric], METRIC_NOUNS[metric])).join(" · ");
}

/**
 * Spells out controls and direction overrides, which would hide or reorder what stands beside them.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
}

/**
 * Leaves out the middle: generated names differ at their ends.
 * @param {string} text @param {number} length
 */
function shorten(text, length) {
  if (text.length <= length) return text;
  const head = Math.floor((length - 1) / 2);
  return `${text.slice(0, head)}…${text.slice(text.length - (length - 1 - head))}`.toWellFormed();
}

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return created;
}

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}
