// The items as a tree of groups, which the treemap draws and the reader walks down.
/* exported GROUPING_TITLES, Tree, ancestorsOf, bySize, hueOf */

/** @type {Record<Grouping, string>} */
const GROUPING_TITLES = {
  crate: "by crate",
  module: "by module",
  file: "by file",
  generic: "by generic",
  cause: "by cause",
  section: "by section",
  symbol: "not grouped",
};
/** What joins the name of a group to that of one inside it, where names nest. @type {Partial<Record<Grouping, string>>} */
const JOINTS = { module: "::", file: "/" };
/** For the bytes that belong to no function and no variable. @type {Record<ByteKind, string>} */
const UNOWNED_GROUPS = {
  code: "[no owner]",
  data: "[no owner]",
  debug: "[debug information and names]",
  other: "[headers and tables]",
};
/** Neighbours in this list are easy to tell apart. The largest group gets the first. */
const HUES = [255, 155, 60, 310, 200, 20, 115, 285, 85, 345, 225, 175];
/** Added to a group's hue for the groups in it. */
const HUE_SHIFTS = [0, 14, -14, 7, -7, 20, -20];

/** @typedef {{ name: string, label: string }} Level */

class Tree {
  root;
  /** @type {Group[]} */
  #groups = [];
  #columns;

  /** It becomes the parent of the items. @param {JsonView} view @param {Item[]} items @param {Grouping} grouping */
  constructor(view, items, grouping) {
    this.#columns = view.columns;
    this.root = this.#addGroup({ name: view.title, label: view.title }, undefined);
    /** @type {Map<Group, Map<string, Group>>} */
    const subgroups = new Map();
    for (const item of items) {
      let group = this.root;
      for (const level of levelsOf(item, grouping)) {
        const known = subgroups.get(group) ?? /** @type {Map<string, Group>} */ (new Map());
        subgroups.set(group, known);
        group = known.get(level.name) ?? this.#addGroup(level, group);
        known.set(level.name, group);
      }
      item.parent = group;
      group.children.push(item);
    }
    joinOnlyChildren(this.root, JOINTS[grouping]);
    this.root.name = this.root.label = view.title;
    this.count(items);
    colour(this.root, columnNamed(view.columns, view.start.metric));
  }

  /** Gives each group the sums of these items alone. @param {Item[]} items */
  count(items) {
    for (const group of this.#groups) {
      group.values = group.counted = this.#columns.map(() => null);
      group.itemCount = 0;
      group.shown = [];
    }
    for (const item of items) {
      item.parent?.shown.push(item);
      for (let group = item.parent; group; group = group.parent) {
        if (group.itemCount++ === 0) group.parent?.shown.push(group);
        this.#add(item.counted, group.values);
      }
    }
  }

  /** The innermost of these groups that exists. @param {string[]} names From the top. */
  find(names) {
    let group = this.root;
    for (const name of names) {
      const child = group.children.find((entry) => entry.children && entry.name === name);
      if (child?.children) group = child;
    }
    return group;
  }

  /** @param {Values} values @param {Values} sums */
  #add(values, sums) {
    for (let column = 0; column < sums.length; column++) {
      const value = values[column];
      if (typeof value === "number" && this.#columns[column]?.adds_up) sums[column] = (sums[column] ?? 0) + value;
    }
  }

  /** @param {Level} level @param {Group | undefined} parent */
  #addGroup({ name, label }, parent) {
    const position = this.#groups.length;
    /** @type {Group} */
    const group = {
      position,
      name,
      label,
      values: [],
      counted: [],
      itemCount: 0,
      hue: HUES[0] ?? 0,
      parent,
      children: [],
      shown: [],
    };
    parent?.children.push(group);
    this.#groups.push(group);
    return group;
  }
}

/** The groups that an item is in, from the top. @param {Item} item @param {Grouping} grouping @returns {Level[]} */
function levelsOf({ json, path }, grouping) {
  /** @param {string} name */
  const plain = (name) => ({ name, label: name });
  const [crate, module] = [textOf(json.groups.crate), textOf(json.groups.module)];
  const file = { name: path, label: (PATH_ENDINGS.get(path) ?? path).replace(/^src\//, "") };
  const hasCrate = crate !== "" && !crate.startsWith("[");
  if (grouping === "symbol") return [];
  if (grouping === "cause" || grouping === "section") {
    const top = plain(textOf(json.groups[grouping]));
    if (hasCrate) return [top, plain(crate)];
    return json.source ? [top, file] : [top];
  }
  if (crate === "") return [plain(json.kind ? UNOWNED_GROUPS[json.kind] : "[outside the inputs]")];
  if (grouping === "generic") return [plain(textOf(json.groups.generic))];
  if (grouping === "file") return json.kind && !json.source ? [plain("[no file]")] : nested(path, "/");
  if (grouping === "module") return module === path ? [file] : nested(module, "::");
  if (json.source) return [plain(crate), file];
  return hasCrate && module !== crate ? [plain(crate), plain(module)] : [plain(crate)];
}

/** `a/b` is `b` in `a`. @param {string} name @param {string} separator @returns {Level[]} */
function nested(name, separator) {
  const levels = [];
  let whole = "";
  for (const part of name.split(separator)) {
    whole += part;
    if (part) levels.push({ name: whole, label: levels.length === 0 ? whole : part });
    whole += separator;
  }
  return levels;
}

/** A group that holds nothing but another would cost a click and show nothing. @param {Group} group @param {string | undefined} joint */
function joinOnlyChildren(group, joint) {
  for (let [only] = group.children; only?.children && group.children.length === 1; [only] = group.children) {
    const isNested = only.name.startsWith(group.name);
    // A crate or a cause keeps its name, whatever is in it.
    if (isNested && joint) [group.name, group.label] = [only.name, group.label + joint + only.label];
    group.children = only.children;
    for (const child of group.children) child.parent = group;
  }
  for (const child of group.children) if (child.children) joinOnlyChildren(child, joint);
}

/** The colours do not depend on the filters, so they stay as one types. @param {Group} group @param {number} metric */
function colour(group, metric) {
  let rank = 0;
  for (const child of bySize(group.children, metric)) {
    if (!child.children) continue;
    if (group.hue === null || Object.values(UNOWNED_GROUPS).includes(child.name)) child.hue = null;
    else if (group.parent) child.hue = group.hue + (HUE_SHIFTS[rank++ % HUE_SHIFTS.length] ?? 0);
    else child.hue = HUES[rank++ % HUES.length] ?? 0;
    colour(child, metric);
  }
}

/** An item has the hue of its group. @param {Entry} entry */
function hueOf(entry) {
  return entry.children ? entry.hue : (entry.parent?.hue ?? null);
}

/** Largest first. @param {Entry[]} entries @param {number} metric A column. */
function bySize(entries, metric) {
  return entries.toSorted((a, b) => (b.counted[metric] ?? 0) - (a.counted[metric] ?? 0) || a.position - b.position);
}

/** From the root down to the entry's own group, or to the group itself. @param {Entry} entry */
function ancestorsOf(entry) {
  const groups = [];
  for (let group = entry.children ? entry : entry.parent; group; group = group.parent) groups.unshift(group);
  return groups;
}
