// The table of functions. Only the rows in sight exist, so that its length costs nothing.
/* exported Table */

const ROW_HEIGHT = 24;
const SPARE_ROWS = 10;
const MAX_CELL_TEXT = 400;

/**
 * @typedef {object} TableActions
 * @property {(row: Row) => void} select
 * @property {(row: Row) => void} open
 * @property {(row: Row) => boolean} canOpen
 * @property {(column: Sort["column"]) => void} sortBy
 */

class Table {
  #grid = byId("table");
  #body = byId("table-body");
  #actions;
  /** @type {Map<Sort["column"], HTMLElement>} */
  #headings = new Map();
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  /** @type {Row[]} */
  #rows = [];
  /** @type {Metric} */
  #metric = "insts";
  #largest = 0;
  /** A position in the rows, or -1. */
  #selected = -1;

  /** @param {TableActions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#grid.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#addHeading("name", "function", "");
    this.#addHeading("location", "location", "");
    for (const metric of METRICS) this.#addHeading(metric, `${METRIC_NOUNS[metric]}s`, "number");
    this.#grid.addEventListener("scroll", () => this.#draw());
    this.#grid.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(this.#grid);
  }

  /** @param {Row[]} rows In their order. @param {Choices} choices @param {Row | undefined} selected */
  show(rows, { metric, sort }, selected) {
    this.#rows = rows;
    this.#metric = metric;
    this.#largest = rows.reduce((largest, row) => Math.max(largest, row.item.counts?.[metric] ?? 0), 1);
    this.#selected = selected ? rows.indexOf(selected) : -1;
    for (const [column, heading] of this.#headings) {
      heading.ariaSort = column === sort.column ? (sort.descending ? "descending" : "ascending") : null;
    }
    byId("table-empty").hidden = rows.length > 0;
    this.#grid.ariaRowCount = String(rows.length + 1);
    this.#body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#body.replaceChildren();
    this.#drawn.clear();
    this.#grid.scrollTop = 0;
    this.#draw();
  }

  /** Scrolls no further than it must. @param {Row} row */
  select(row) {
    this.#selected = this.#rows.indexOf(row);
    const top = this.#selected * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT - this.#grid.clientHeight;
    this.#grid.scrollTop = Math.min(top, Math.max(least, this.#grid.scrollTop));
    this.#draw();
  }

  /** @param {Sort["column"]} column @param {string} label @param {string} className */
  #addHeading(column, label, className) {
    const heading = element("div", className, element("button", "", label));
    heading.role = "columnheader";
    heading.addEventListener("click", () => this.#actions.sortBy(column));
    this.#headings.set(column, heading);
    byId("table-head").append(heading);
  }

  /** Rows that stay in sight keep their elements, so that a click or a screen reader does not lose them. */
  #draw() {
    const first = Math.max(0, Math.floor(this.#grid.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = first + Math.ceil(this.#grid.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    for (const [position, line] of this.#drawn) {
      if (position >= first && position < end) continue;
      line.remove();
      this.#drawn.delete(position);
    }
    this.#rows.slice(first, end).forEach((row, offset) => {
      const position = first + offset;
      const line = this.#drawn.get(position) ?? this.#line(row, position);
      line.ariaSelected = String(position === this.#selected);
      if (!line.isConnected) this.#body.insertBefore(line, this.#body.children.item(offset));
      this.#drawn.set(position, line);
    });
    this.#grid.setAttribute("aria-activedescendant", this.#drawn.get(this.#selected)?.id ?? "");
  }

  /** @param {Row} row @param {number} position */
  #line(row, position) {
    const cells = [nameCell(row), locationCell(row), ...METRICS.map((metric) => this.#countCell(row, metric))];
    for (const cell of cells) cell.role = "gridcell";
    const line = element("div", "", ...cells);
    line.classList.toggle("uncounted", !row.counted);
    line.classList.toggle("opens", this.#actions.canOpen(row));
    line.id = `row-${row.position}`;
    line.role = "row";
    line.ariaRowIndex = String(position + 2);
    line.style.top = `${position * ROW_HEIGHT}px`;
    line.addEventListener("click", () => this.#actions.open(row));
    return line;
  }

  /** @param {Row} row @param {Metric} metric */
  #countCell({ item: { counts }, counted }, metric) {
    const cell = element("div", "number", counts ? grouped(counts[metric]) : "–");
    if (counts && !counted) cell.title = "Not part of the totals";
    if (counts && counted && metric === this.#metric) {
      cell.classList.add("bar");
      cell.style.setProperty("--share", `${(100 * counts[metric]) / this.#largest}%`);
    }
    return cell;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.#grid || event.altKey) return;
    const page = Math.max(1, Math.floor(this.#grid.clientHeight / ROW_HEIGHT) - 2);
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const row = this.#rows[Math.max(0, Math.min(this.#rows.length - 1, this.#selected + step))];
    if (row) this.#actions[event.key === "Enter" ? "open" : "select"](row);
  }
}

/** @param {Row} row */
function nameCell(row) {
  const name = element("span", "name", shorten(row.item.name, MAX_CELL_TEXT));
  const cell = element("div", "function", name);
  cell.title = name.textContent;
  const notes = notesOf(row);
  if (notes.length > 0) cell.append(element("span", row.state === "failed" ? "note failed" : "note", notes.join(", ")));
  return cell;
}

/** @param {Row} row */
function locationCell({ file, item, hue }) {
  const cell = element("div", "muted", locationText(file, item.line));
  cell.title = cell.textContent;
  if (file) {
    const swatch = element("span", "swatch");
    swatch.style.setProperty("--hue", String(hue));
    cell.prepend(swatch);
  }
  return cell;
}
