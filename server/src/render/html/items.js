// The page's data as lists of items, and how those are filtered and sorted.
/* exported columnNamed, filterItems, isCounted, itemsOf, locationOf, sortEntries */

/** @type {unknown} */
const embedded = JSON.parse(byId("report").textContent);
const PAGE = /** @type {JsonPage} */ (embedded);
const PATH_ENDINGS = distinctEndings([...new Set(PAGE.paths.map(({ path }) => path))]);

/** @param {TextId | undefined} id */
function textOf(id) {
  return id === undefined ? "" : (PAGE.texts[id] ?? "");
}

/** @param {PathId | undefined} id */
function pathOf(id) {
  return id === undefined ? undefined : PAGE.paths[id];
}

/**
 * A file outside the project, such as one of the standard library, has a long path that says little.
 * @param {string} path
 */
function shortPath(path) {
  const ending = PATH_ENDINGS.get(path) ?? path;
  return /^(\/|\w:)/.test(path) && ending !== path ? `…/${ending}` : path;
}

/** Its position, or -1. @param {Column[]} columns @param {string} heading */
function columnNamed(columns, heading) {
  return columns.findIndex((column) => column.heading === heading);
}

/** @param {JsonView} view @returns {Item[]} */
function itemsOf(view) {
  const items = view.items.map((json, position) => {
    const name = textOf(json.name);
    const path = pathOf(json.source?.path ?? json.binary)?.path ?? "";
    const { crate, module, cause, section } = json.groups;
    const words = [name, json.implementation, path, pathOf(json.binary)?.path, json.note];
    words.push(textOf(crate), textOf(module), textOf(cause), textOf(section));
    for (const finding of json.findings ?? []) words.push(textOf(finding.summary), textOf(finding.message));
    const searchText = words.join("\n").toLowerCase();
    const { values, counted = values } = json;
    return { json, position, name, label: name, path, values, counted, searchText, parent: undefined };
  });
  labelNamesakes(items, [
    (item) => shortPath(item.path),
    ({ json }) => json.implementation,
    ({ json }) => `module ${json.module ?? 0}`,
    ({ json }) => (json.index === undefined ? textOf(json.signature) : undefined),
    ({ json }) => (json.source?.line ? `line ${json.source.line}` : undefined),
    ({ json }) => textOf(json.groups.section),
  ]);
  return items;
}

/** Whether any of its numbers are part of the totals. @param {Entry} entry */
function isCounted({ counted }) {
  return counted.some((value) => value !== null);
}

/** @param {Item} item @param {(path: string) => string} spell */
function locationOf({ path, json }, spell = (whole) => whole) {
  return json.source?.line ? `${spell(path)}:${json.source.line}` : spell(path);
}

/**
 * Keeps the items whose name, origin or findings hold every word.
 * @param {Item[]} items @param {Choices} choices
 */
function filterItems(items, { filter, state, hiddenKinds }) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return items.filter(({ json, searchText }) => {
    if (state && json.state !== state) return false;
    if (json.kind && hiddenKinds.includes(json.kind)) return false;
    return words.every((word) => searchText.includes(word));
  });
}

/**
 * Entries without a number come last in either direction.
 * @template {Entry} T @param {T[]} entries @param {Sort} sort @param {Column[]} columns
 */
function sortEntries(entries, { column, descending }, columns) {
  const sign = descending ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });
  const position = columnNamed(columns, column);
  /** @param {Entry} a @param {Entry} b */
  const compare = (a, b) => {
    if (position >= 0) {
      const [first, second] = [a.values[position] ?? null, b.values[position] ?? null];
      if (first === null || second === null) return Number(first === null) - Number(second === null);
      return sign * (first - second);
    }
    if (column === "name" || a.children || b.children) return sign * collator.compare(a.label, b.label);
    const byPath = a.path === b.path ? 0 : collator.compare(a.path, b.path);
    return sign * (byPath || (a.json.source?.line ?? 0) - (b.json.source?.line ?? 0));
  };
  return entries.toSorted((a, b) => compare(a, b) || a.position - b.position);
}
