// Makes names short, and keeps different things from looking alike.
/* exported distinctCuts, distinctEndings, labelNamesakes, ownName */

/** A cut that is shorter says nothing. */
const MIN_CUT_LENGTH = 6;
/** How far a cut goes back, so that it starts with a whole word. */
const MAX_WORD_START = 8;

/**
 * `serde_json::de::Reader<alloc::vec::Vec<u8>>::next` becomes `Reader<Vec<u8>>::next`. A free function keeps one module.
 * @param {string} name
 */
function withoutModules(name) {
  return name.replace(/(?<![\w:])(?:[a-z_]\w*::)+(?=[A-Z]|[a-z_]\w*::[a-z_])/g, "");
}

/**
 * The least that still names it: `next` for `Reader<u8>::next::{closure#0}`, `de` for `src/de.rs`, `fmt` for `fmt/mod.rs`.
 * @param {string} label
 */
function ownName(label) {
  const [name = ""] = label.replace(/^\[data of (.*)\]/, "$1").split(" · ");
  const file = /([^/]+?)(?:\/mod)?\.(?:rs|c|cc|cpp|h|hpp|wat)$/.exec(name)?.[1];
  if (file) return file;
  let [outside, depth] = ["", 0];
  for (const character of name) {
    if ("<({".includes(character)) depth++;
    else if (">)}".includes(character)) depth = Math.max(0, depth - 1);
    else if (depth === 0) outside += character;
  }
  return outside.split("::").findLast(Boolean) ?? name;
}

/**
 * Cuts texts to a length. Where two would then read the same, it keeps the part in which they differ.
 * @param {Iterable<string>} texts Each once. @param {number} length @returns {Map<string, string>}
 */
function distinctCuts(texts, length) {
  /** @type {Map<string, string>} */
  const cuts = new Map();
  for (const text of texts) cuts.set(text, text.length > length ? shorten(withoutModules(text), length) : text);
  /** The texts that each was last told apart from, itself included. @type {Map<string, string[]>} */
  const rivals = new Map();
  // To show one difference may hide another, so texts that have become alike get a second round, with their rivals.
  for (let round = 0; round < 2; round++) {
    for (const alike of Map.groupBy(cuts.keys(), (text) => cuts.get(text)).values()) {
      if (alike.length === 1) continue;
      const all = [...new Set(alike.map((text) => rivals.get(text) ?? [text]))].flat();
      for (const [text, cut] of cutAroundDifferences([...new Set(all)], length)) {
        cuts.set(text, cut);
        rivals.set(text, all);
      }
    }
  }
  return cuts;
}

/**
 * Gives nothing if the length has no room for that.
 * @param {string[]} texts Each once. @param {number} length @returns {Map<string, string>}
 */
function cutAroundDifferences(texts, length) {
  /** @type {Map<string, string>} */
  const cuts = new Map();
  const head = withoutModules(texts[0] ?? "").slice(0, Math.floor(length / 4));
  const room = length - head.length - 2;
  if (room < MIN_CUT_LENGTH) return cuts;
  const { start, end } = sharedEnds(texts);
  /** @param {string} text */
  const middleOf = (text) => text.slice(start, text.length - end);
  const middles = distinctCuts(texts.map(middleOf), room);
  for (const text of texts) {
    const middle = middles.get(middleOf(text)) ?? "";
    const before = start > 0 ? `${head}…` : "";
    const spare = Math.min(end, length - before.length - middle.length - 1);
    const after = (spare < end ? "…" : "") + text.slice(text.length - spare);
    cuts.set(text, text.length > length ? (before + middle + after).toWellFormed() : text);
  }
  return cuts;
}

/**
 * How many characters all the texts share at their start and at their end, in whole words.
 * @param {string[]} texts
 */
function sharedEnds(texts) {
  const first = texts[0] ?? "";
  const shortest = texts.reduce((length, text) => Math.min(length, text.length), Infinity);
  let [start, end] = [0, 0];
  while (start < shortest && texts.every((text) => text[start] === first[start])) start++;
  while (start + end < shortest && texts.every((text) => text.at(-1 - end) === first.at(-1 - end))) end++;
  const wordBefore = /[a-z\d]*$/i.exec(first.slice(Math.max(0, start - MAX_WORD_START), start))?.[0] ?? "";
  const wordAfter = /^[a-z\d]*/i.exec(first.slice(first.length - end).slice(0, MAX_WORD_START))?.[0] ?? "";
  return { start: start - wordBefore.length, end: end - wordAfter.length };
}

/**
 * For each path, its last folder and its name, and more folders where that is not enough to tell it from the others.
 * @param {string[]} paths Each once. @returns {Map<string, string>}
 */
function distinctEndings(paths, parts = 2) {
  /** @type {Map<string, string>} */
  const endings = new Map();
  for (const [ending, alike] of Map.groupBy(paths, (path) => path.split("/").slice(-parts).join("/"))) {
    if (alike.length === 1) endings.set(alike[0] ?? "", ending);
    else for (const [path, longer] of distinctEndings(alike, parts + 1)) endings.set(path, longer);
  }
  return endings;
}

/**
 * Adds to the label of items with one name the first of their features that differ.
 * @param {Item[]} items @param {((item: Item) => string | undefined)[]} features
 */
function labelNamesakes(items, features) {
  for (const namesakes of Map.groupBy(items, (item) => item.label).values()) {
    if (namesakes.length === 1) continue;
    const telling = features.findIndex((feature) => new Set(namesakes.map(feature)).size > 1);
    for (const [position, item] of namesakes.entries()) {
      const feature = telling < 0 ? `#${position + 1}` : features[telling]?.(item);
      if (feature) item.label += ` · ${feature}`;
    }
    if (telling >= 0) labelNamesakes(namesakes, features.slice(telling + 1));
  }
}
