// Wording, and the one way by which text enters the page: as text nodes, never as markup.
/* exported button, byId, percent, quantity, shorten, textWidth, valuesText, withCodeSpans */

const NUMBER_FORMAT = new Intl.NumberFormat("en-US");
const RULER = new OffscreenCanvas(1, 1).getContext("2d");

/** @param {number} number */
function grouped(number) {
  return NUMBER_FORMAT.format(number);
}

/** @param {number} number @param {string} noun One whose plural adds an `s`. */
function quantity(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {Values} values @param {Column[]} columns */
function valuesText(values, columns) {
  const parts = [];
  for (const [position, column] of columns.entries()) {
    const value = values[position];
    if (typeof value === "number") parts.push(quantity(value, column.noun));
  }
  return parts.join(" · ");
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

/** @param {string} text @param {string} font As in CSS. */
function textWidth(text, font) {
  if (!RULER) return 0;
  RULER.font = font;
  return RULER.measureText(text).width;
}

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return created;
}

/**
 * Shows the names that a message has between backticks as code. It reads no other Markdown.
 * @param {string} message
 */
function withCodeSpans(message) {
  // Each span leaves its fence and its content between two plain parts.
  const parts = message.split(/(`+)(?!`)(.*?[^`])\1(?!`)/);
  return parts.flatMap((part, position) => {
    if (position % 3 === 1) return [];
    return position % 3 === 0 ? part : element("code", "name", part.trim());
  });
}

/** @param {string} className @param {() => void} press @param {...(Node | string)} children */
function button(className, press, ...children) {
  const created = element("button", className, ...children);
  created.addEventListener("click", press);
  return created;
}

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}
