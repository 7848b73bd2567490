// Passes what the reader does to the model, and keeps the parts of the page in step with it.

class Page {
  #filter = /** @type {HTMLInputElement} */ (byId("filter"));
  #grouping = /** @type {HTMLSelectElement} */ (byId("grouping"));
  #state = /** @type {HTMLSelectElement} */ (byId("state"));
  #saved = { choices: {}, ...EDITOR?.getState() };
  /** Those of the views that have been shown. @type {Map<JsonView, Model>} */
  #models = new Map();
  #model;
  /** @type {Entry[]} */
  #rows = [];
  /** @type {Actions} */
  #actions = {
    select: (entry) => this.#select(entry),
    open: (entry) => this.#open(entry),
    zoom: (group, skipped) => this.#zoom(group, skipped),
  };
  #treemap = new Treemap(this.#actions);
  #table = new Table({ ...this.#actions, sortBy: (column) => this.#sortBy(column) });

  /** @param {JsonView} first */
  constructor(first) {
    this.#model = this.#modelOf(PAGE.views.find(({ tab }) => tab === this.#saved.tab) ?? first);
    this.#filter.addEventListener("input", () => this.#choose({ filter: this.#filter.value }));
    this.#state.addEventListener("change", () => this.#choose({ state: this.#state.value }));
    this.#grouping.addEventListener("change", () => {
      this.#choose({ grouping: this.#model.view.groupings[this.#grouping.selectedIndex], zoom: [] });
    });
    byId("list-groups").addEventListener("click", () =>
      this.#choose({ listsGroups: !this.#model.choices.listsGroups }),
    );
    document.addEventListener("keydown", (event) => this.#press(event));
    showProblems();
    listenToEditor();
    this.#showView(this.#model.view);
  }

  /** @param {JsonView} view */
  #modelOf(view) {
    /** @type {Record<string, Choices | undefined>} */
    const saved = this.#saved.choices;
    const model = this.#models.get(view) ?? new Model(view, saved[view.tab]);
    this.#models.set(view, model);
    return model;
  }

  /** @param {JsonView} view */
  #showView(view) {
    this.#model = this.#modelOf(view);
    const { choices, states } = this.#model;
    showTabs(view, (chosen) => this.#showView(chosen));
    showHeading(view);
    this.#filter.value = choices.filter;
    this.#grouping.replaceChildren(...view.groupings.map((each) => new Option(GROUPING_TITLES[each], each)));
    this.#grouping.value = choices.grouping;
    this.#state.replaceChildren(new Option("all states", ""), ...states.map((state) => new Option(state, state)));
    this.#state.hidden = states.length < 2;
    this.#state.value = choices.state;
    this.#update();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = event.target === this.#filter;
    if (event.ctrlKey || event.metaKey || event.isComposing) return;
    const { group, skipped } = this.#model.scene;
    const above = skipped > 0 ? group : group.parent;
    if (event.key === "/" && !typing) {
      this.#filter.focus();
      this.#filter.select();
    } else if (event.key === "Escape" && above && !(typing && this.#filter.value)) {
      this.#zoom(above, 0);
    } else if (typing && (event.key === "ArrowDown" || event.key === "Enter")) {
      byId("table").focus();
      this.#select(this.#rows[0]);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {Partial<Choices>} change */
  #choose(change) {
    this.#model.choose(change);
    this.#update();
  }

  #update() {
    const { items, children, elsewhere } = this.#model.inSight();
    const { view, choices, scene, kinds } = this.#model;
    showTotals(view, scene.metric, (column) => this.#sort({ column, descending: true }));
    showKinds(kinds, choices.hiddenKinds, (kind) => this.#switchKind(kind));
    showBreadcrumbs(scene, (group) => this.#zoom(group, 0));
    showMatches(items, scene);

    // Someone who searches wants to see the matches themselves.
    const listsGroups = choices.listsGroups && !choices.filter && children.some((entry) => entry.children);
    this.#rows = listsGroups ? sortEntries(children, choices.sort, view.columns) : items;
    const peers = listsGroups ? scene.group.children : this.#model.items;
    const subject = listsGroups ? "group" : view.noun;
    byId("list-groups").ariaPressed = String(choices.listsGroups);
    byId("table-empty").hidden = this.#rows.length > 0;
    byId("table-empty").textContent =
      elsewhere > 0 ? `None in this group. Zoom out to see ${grouped(elsewhere)} elsewhere.` : `No ${view.noun}s.`;
    this.#table.show({ view, rows: this.#rows, peers, subject, sort: choices.sort, metric: scene.metric });
    this.#treemap.show(scene);
    this.#select(this.#model.selected);
  }

  /** @param {ByteKind} kind */
  #switchKind(kind) {
    const hidden = this.#model.choices.hiddenKinds;
    this.#choose({ hiddenKinds: hidden.includes(kind) ? hidden.filter((each) => each !== kind) : [...hidden, kind] });
  }

  /** @param {string} column */
  #sortBy(column) {
    const { sort } = this.#model.choices;
    const isNumber = column !== "name" && column !== "location";
    this.#sort({ column, descending: sort.column === column ? !sort.descending : isNumber });
  }

  /** Sorting by a count sizes the treemap by it too. @param {Sort} sort */
  #sort(sort) {
    const { view, choices } = this.#model;
    const addsUp = view.columns.some(({ heading, adds_up }) => adds_up && heading === sort.column);
    this.#choose(addsUp && sort.column !== choices.metric ? { sort, metric: sort.column } : { sort });
  }

  /** @param {Group} group @param {number} skipped */
  #zoom(group, skipped) {
    const { selected } = this.#model;
    if (selected && !ancestorsOf(selected).includes(group)) this.#model.select(undefined);
    const [, ...belowRoot] = ancestorsOf(group);
    this.#choose({ zoom: belowRoot.map(({ name }) => name), skipped });
  }

  /** @param {Entry | undefined} entry */
  #select(entry) {
    const model = this.#model;
    const { view, group, metric } = model.scene;
    model.select(entry);
    this.#table.select(entry);
    this.#treemap.select(entry);
    showDetails(entry ?? group, { view, metric, itemAt: (vertex) => model.itemAt(vertex), ...this.#actions });
    this.#saved = { tab: view.tab, choices: { ...this.#saved.choices, [view.tab]: model.choices } };
    EDITOR?.setState(this.#saved);
  }

  /** @param {Entry} entry */
  #open(entry) {
    if (entry.children) {
      this.#zoom(entry, 0);
      return;
    }
    this.#select(entry);
    const message = opening(entry);
    if (message) EDITOR?.postMessage(message);
  }
}

if (PAGE.views[0]) {
  new Page(PAGE.views[0]);
} else {
  // Nothing could be linked, and the errors say why.
  showProblems();
  byId("problems").setAttribute("open", "");
  document.body.replaceChildren(byId("problems"));
}
