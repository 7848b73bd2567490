// One view with what the reader has chosen in it, and what is in sight as a result.
/* exported Model */

class Model {
  view;
  /** @type {Choices} */
  choices;
  /** In the view's order. */
  items;
  kinds;
  /** @type {string[]} */
  states;
  /** @type {Entry | undefined} */
  selected;
  /** In the chosen order, so that filtering need not sort. */
  #sorted;
  #tree;
  /** @type {Map<number, Item>} */
  #byVertex = new Map();

  /** @param {JsonView} view @param {Choices | undefined} saved Those of an older page, which may no longer apply. */
  constructor(view, saved) {
    this.view = view;
    this.items = itemsOf(view);
    this.kinds = bytesByKind(view);
    this.states = [...new Set(view.items.flatMap(({ state }) => state ?? []))].sort();
    const first = this.#firstChoices();
    this.choices = { ...first, ...saved };
    const headings = view.columns.map(({ heading }) => heading);
    if (!headings.includes(this.choices.metric)) this.choices.metric = first.metric;
    if (![...headings, "name", "location"].includes(this.choices.sort.column)) this.choices.sort = first.sort;
    if (!view.groupings.includes(this.choices.grouping)) this.choices.grouping = first.grouping;
    if (this.states.length < 2 || !this.states.includes(this.choices.state)) this.choices.state = "";
    this.#sorted = sortEntries(this.items, this.choices.sort, view.columns);
    this.#tree = new Tree(view, this.items, this.choices.grouping);
    this.selected = this.items.find((item) => item.label === this.choices.selected);
    for (const item of this.items) {
      if (item.json.vertex !== undefined && !item.json.is_nameless) this.#byVertex.set(item.json.vertex, item);
    }
  }

  /** @returns {Choices} */
  #firstChoices() {
    const { start, totals } = this.view;
    // Debug information can be nine tenths of a file, and would leave no room to see the rest.
    const isMostlyDebug = 2 * (this.kinds.get("debug") ?? 0) > (totals[0] ?? 0);
    return {
      metric: start.metric,
      sort: { column: start.sort, descending: true },
      grouping: start.grouping,
      listsGroups: start.lists_groups,
      filter: "",
      state: "",
      hiddenKinds: isMostlyDebug ? ["debug"] : [],
      zoom: [],
      skipped: 0,
    };
  }

  /** @returns {Scene} */
  get scene() {
    const metric = columnNamed(this.view.columns, this.choices.metric);
    return { view: this.view, group: this.#tree.find(this.choices.zoom), skipped: this.choices.skipped, metric };
  }

  /** @param {Partial<Choices>} change */
  choose(change) {
    // Which entries are the smaller ones depends on nearly everything else.
    const keepsSkipped = Object.keys(change).every((key) => key === "listsGroups" || key === "sort");
    this.choices = { ...this.choices, skipped: keepsSkipped ? this.choices.skipped : 0, ...change };
    if (change.sort) this.#sorted = sortEntries(this.items, change.sort, this.view.columns);
    if (change.grouping) this.#tree = new Tree(this.view, this.items, change.grouping);
    if (this.selected?.children) this.selected = undefined;
  }

  /** @param {Entry | undefined} entry */
  select(entry) {
    this.selected = entry;
    this.choices.selected = entry && !entry.children ? entry.label : undefined;
  }

  /** @param {number} vertex */
  itemAt(vertex) {
    return this.#byVertex.get(vertex);
  }

  /** Applies the filters and the zoom. `elsewhere` counts the matches outside the zoom. */
  inSight() {
    const matches = filterItems(this.#sorted, this.choices);
    this.#tree.count(matches);
    const { group, skipped, metric } = this.scene;
    const children = new Set(skipped > 0 ? bySize(group.shown, metric).slice(skipped) : group.shown);
    /** @param {Entry | undefined} entry */
    const isInSight = (entry) => {
      while (entry && entry.parent !== group) entry = entry.parent;
      return entry !== undefined && children.has(entry);
    };
    const items = group.parent || skipped > 0 ? matches.filter(isInSight) : matches;
    return { items, children: [...children], elsewhere: matches.length - items.length };
  }
}
