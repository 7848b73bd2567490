// Holds what the reader has chosen, and keeps the parts of the page in step with it.

/** @type {Totals} */
const NO_TOTALS = { functions: 0, blocks: 0, insts: 0, calls: 0, address_ops: 0, bytes: 0 };

class Page {
  #editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;
  #filter = /** @type {HTMLInputElement} */ (byId("filter"));
  #code = /** @type {HTMLSelectElement} */ (byId("code"));
  #state = /** @type {HTMLSelectElement} */ (byId("state"));
  /** @type {Choices} */
  #choices = this.#editor?.getState() ?? {
    metric: "insts",
    sort: { column: "insts", descending: true },
    filter: "",
    state: "",
  };
  /** The zooms, innermost last. @type {{ label: string, keep: (row: Row) => boolean }[]} */
  #scopes = [];
  /** @type {Row | undefined} */
  #selected;
  #report;
  #allRows;
  /** The rows of the chosen kind of code, in the chosen order, so that filtering need not sort. @type {Row[]} */
  #rows = [];
  #totals = NO_TOTALS;
  /** @type {Map<Metric, HTMLElement>} */
  #metricButtons = new Map();
  #treemap = new Treemap({
    select: (row) => this.#select(row),
    open: (row) => this.#open(row),
    zoom: (label, keep) => this.#zoomIn(label, keep),
  });
  #table = new Table({
    select: (row) => this.#select(row),
    open: (row) => this.#open(row),
    canOpen: (row) => Boolean(this.#editor && row.file?.uri),
    sortBy: (column) => this.#sortBy(column),
  });

  /** @param {JsonReport} report */
  constructor(report) {
    this.#report = report;
    this.#allRows = rowsOf(report);
    showProblems(report.files);
    if (report.files.length === 1) byId("table").style.setProperty("--location-width", "1.2fr");
    this.#setUpToolbar();
    this.#showCode();
  }

  /** Different kinds of code are never added or compared, so the page shows one at a time. */
  #showCode() {
    const code = this.#code.value;
    const rows = this.#allRows.filter((row) => row.code === code);
    this.#choices = { ...this.#choices, code };
    this.#rows = sortRows(rows, this.#choices.sort);
    this.#totals = this.#report.totals_by_code[code] ?? NO_TOTALS;
    this.#metricButtons = showTotals(this.#totals, (metric) => this.#sort({ column: metric, descending: true }));
    this.#scopes = [];
    this.#selected = undefined;
    showHeading(this.#report.files, this.#rows, code, this.#totals);
    showDetails(undefined);
    this.#update();
  }

  #setUpToolbar() {
    const main = mainCode(this.#report);
    const codes = [...new Set([main, ...this.#allRows.map((row) => row.code)])];
    this.#code.append(...codes.map((code) => new Option(code, code)));
    this.#code.hidden = codes.length < 2;
    this.#code.value = codes.find((code) => code === this.#choices.code) ?? main;
    this.#code.addEventListener("change", () => this.#showCode());
    const states = [...new Set(this.#allRows.map((row) => row.state))].sort();
    this.#state.append(
      new Option("all states", ""),
      ...states.map((state) => new Option(state.replace("_", " "), state)),
    );
    this.#state.hidden = states.length < 2;
    this.#state.value = states.length > 1 && states.includes(this.#choices.state) ? this.#choices.state : "";
    this.#filter.value = this.#choices.filter;
    this.#state.addEventListener("change", () => this.#update());
    this.#filter.addEventListener("input", () => this.#update());
    byId("scope").addEventListener("click", () => this.#zoomOut());
    byId("refresh").hidden = !this.#editor;
    byId("refresh").addEventListener("click", () => this.#editor?.postMessage({ type: "refresh" }));
    document.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = event.target === this.#filter;
    if (event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === "/" && !typing) {
      this.#filter.focus();
      this.#filter.select();
    } else if (event.key === "Escape" && this.#scopes.length > 0 && !(typing && this.#filter.value)) {
      this.#zoomOut();
    } else if (typing && (event.key === "ArrowDown" || event.key === "Enter")) {
      const [first] = this.#shownRows();
      byId("table").focus();
      if (first) this.#select(first);
    } else {
      return;
    }
    event.preventDefault();
  }

  #shownRows() {
    return filterRows(this.#rows, this.#choices).filter((row) => this.#scopes.every((scope) => scope.keep(row)));
  }

  #update() {
    this.#choices = { ...this.#choices, filter: this.#filter.value, state: this.#state.value };
    this.#editor?.setState(this.#choices);
    const { metric } = this.#choices;
    const shown = this.#shownRows();
    const scope = this.#scopes.at(-1);
    byId("scope").hidden = !scope;
    byId("scope").textContent = `← ${printable(scope?.label ?? "")}`;
    for (const [each, button] of this.#metricButtons) button.ariaPressed = String(each === metric);
    showMatches(shown, this.#rows.length, metric, this.#totals);
    this.#table.show(shown, this.#choices, this.#selected);
    this.#treemap.show(shown, metric);
  }

  /** @param {Sort["column"]} column */
  #sortBy(column) {
    const { sort } = this.#choices;
    const isCount = column !== "name" && column !== "location";
    this.#sort({ column, descending: sort.column === column ? !sort.descending : isCount });
  }

  /** Sorting by a count sizes the treemap by it too. @param {Sort} sort */
  #sort(sort) {
    const metric = METRICS.find((each) => each === sort.column) ?? this.#choices.metric;
    this.#choices = { ...this.#choices, metric, sort };
    this.#rows = sortRows(this.#rows, sort);
    this.#update();
  }

  /** @param {string} label @param {(row: Row) => boolean} keep */
  #zoomIn(label, keep) {
    if (this.#shownRows().every(keep)) return;
    this.#scopes.push({ label, keep });
    this.#update();
  }

  #zoomOut() {
    // The button may be about to go, and the focus must not go with it.
    if (document.activeElement === byId("scope")) byId("treemap").focus();
    this.#scopes.pop();
    this.#update();
  }

  /** @param {Row} row */
  #select(row) {
    this.#selected = row;
    this.#table.select(row);
    this.#treemap.select(row);
    showDetails(row);
  }

  /** @param {Row} row */
  #open(row) {
    this.#select(row);
    const { name, module, index, line } = row.item;
    if (row.file?.uri) this.#editor?.postMessage({ type: "open", uri: row.file.uri, name, module, index, line });
  }
}

/** @type {unknown} */
const embedded = JSON.parse(byId("report").textContent);
new Page(/** @type {JsonReport} */ (embedded));
