// The report as a flat list of functions, and how that is filtered and sorted.
/* exported filterRows, locationText, mainCode, notesOf, rowsOf, sortRows */

const FIRST_HUE = 250;
/** Keeps the hues of neighbouring files far apart, however many there are. */
const GOLDEN_ANGLE = 137.508;

/**
 * WebAssembly if there is any, and otherwise the kind of code with the most bytes.
 * @param {JsonReport} report
 */
function mainCode({ files, totals_by_code: totals }) {
  if (totals.wasm) return "wasm";
  const [largest] = Object.keys(totals).sort((a, b) => (totals[b]?.bytes ?? 0) - (totals[a]?.bytes ?? 0));
  return largest ?? files.find((file) => file.code)?.code ?? "wasm";
}

/** @param {JsonReport} report @returns {Row[]} */
function rowsOf(report) {
  /** @type {Row[]} */
  const rows = [];
  const main = mainCode(report);
  /** @param {JsonFunction} item @param {JsonFile | null} file @param {number} hue */
  const add = (item, file, hue) => {
    const state = file ? (item.state ?? "measured") : "external";
    const counted = state === "measured" && item.counts !== null && !item.standalone;
    const searchText = `${item.name}\n${file?.path ?? ""}`.toLowerCase();
    const body = file ? item.instances?.[0] : item;
    const code = body ? (body.code ?? "wasm") : file?.code && report.totals_by_code[file.code] ? file.code : main;
    rows.push({ position: rows.length, item, file, code, hue, state, counted, searchText });
  };
  report.files.forEach((file, position) => {
    for (const item of file.functions) add(item, file, (FIRST_HUE + position * GOLDEN_ANGLE) % 360);
  });
  for (const item of report.external ?? []) add(item, null, 0);
  return rows;
}

/**
 * Keeps the rows whose name or path holds every word.
 * @param {Row[]} rows @param {Choices} choices
 */
function filterRows(rows, { filter, state }) {
  const words = filter.toLowerCase().split(/\s+/);
  return rows.filter((row) => (!state || row.state === state) && words.every((word) => row.searchText.includes(word)));
}

/**
 * Rows without counts come last in either direction.
 * @param {Row[]} rows @param {Sort} sort
 */
function sortRows(rows, { column, descending }) {
  const sign = descending ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });
  /** @param {Row} a @param {Row} b */
  const compare = (a, b) => {
    if (column === "name") return sign * collator.compare(a.item.name, b.item.name);
    if (column === "location") {
      const byPath = a.file === b.file ? 0 : collator.compare(a.file?.path ?? "", b.file?.path ?? "");
      return sign * (byPath || a.position - b.position);
    }
    if (!a.item.counts || !b.item.counts) return Number(!a.item.counts) - Number(!b.item.counts);
    return sign * (a.item.counts[column] - b.item.counts[column]);
  };
  return rows.toSorted((a, b) => compare(a, b) || a.position - b.position);
}

/** @param {JsonFile | null} file @param {number | null | undefined} line */
function locationText(file, line) {
  if (!file) return "outside the inputs";
  return line ? `${file.path}:${line}` : file.path;
}

/** @param {Row} row */
function notesOf({ item, file, state }) {
  const notes = [];
  if (item.instances && item.instances.length > 1) notes.push(quantity(item.instances.length, "instance"));
  if (item.standalone) notes.push("standalone");
  if (state !== "measured") notes.push(state.replace("_", " "));
  if (item.counts && file?.build?.fallback) notes.push("native fallback");
  if (item.stale) notes.push("stale");
  return notes;
}
