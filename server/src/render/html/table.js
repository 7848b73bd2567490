// The table of items or groups. Only the rows in sight exist, so that its length costs nothing.
/* exported Table */

const ROW_HEIGHT = 24;
const SPARE_ROWS = 10;
/** The part of its cell that a name keeps beside a note. */
const NAME_SHARE_WITH_NOTE = 0.6;

/**
 * @typedef {object} Listing What the table shows.
 * @property {JsonView} view
 * @property {Entry[]} rows In their order.
 * @property {Entry[]} peers The rows and those that the filters hide. No two of them get the same cut name.
 * @property {string} subject What a row is.
 * @property {Sort} sort
 * @property {number} metric
 */

class Table {
  #grid = byId("table");
  #body = byId("table-body");
  #actions;
  /** @type {Listing | undefined} */
  #listing;
  /** @type {Fit} */
  #fit = { columns: [], hasLocation: false, nameLength: 0, template: "" };
  /** For each column. @type {number[]} */
  #largest = [];
  /** The peers' labels, by the length that they are cut to. @type {Map<number, Map<string, string>>} */
  #cuts = new Map();
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  /** A position in the rows, or -1. */
  #selected = -1;

  /** @param {Actions & { sortBy: (column: string) => void }} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#grid.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#grid.addEventListener("scroll", () => this.#draw());
    this.#grid.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#arrange()).observe(this.#grid);
  }

  /** @param {Listing} listing */
  show(listing) {
    const { view, rows, peers } = listing;
    if (peers !== this.#listing?.peers) this.#cuts.clear();
    this.#listing = listing;
    this.#selected = -1;
    this.#largest = view.columns.map((_, column) =>
      rows.reduce((top, row) => Math.max(top, row.values[column] ?? 0), 1),
    );
    this.#grid.ariaRowCount = String(rows.length + 1);
    this.#body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#grid.scrollTop = 0;
    this.#fit.template = "";
    this.#arrange();
  }

  /** Scrolls no further than it must. @param {Entry | undefined} entry */
  select(entry) {
    this.#selected = entry && this.#listing ? this.#listing.rows.indexOf(entry) : -1;
    if (this.#selected >= 0) {
      const top = this.#selected * ROW_HEIGHT;
      const least = top + 2 * ROW_HEIGHT - this.#grid.clientHeight;
      this.#grid.scrollTop = Math.min(top, Math.max(least, this.#grid.scrollTop));
    }
    this.#draw();
  }

  #arrange() {
    if (!this.#listing) return;
    const { view, sort, metric } = this.#listing;
    const sorted = columnNamed(view.columns, sort.column);
    const fit = fitColumns(this.#grid, view, [metric, sorted], this.#largest);
    if (fit.template !== this.#fit.template || fit.nameLength !== this.#fit.nameLength) {
      if (fit.nameLength !== this.#fit.nameLength) this.#cuts.clear();
      this.#fit = fit;
      this.#grid.style.setProperty("--columns", fit.template);
      this.#showHeadings(this.#listing);
      this.#body.replaceChildren();
      this.#drawn.clear();
    }
    this.#draw();
  }

  /** @param {Listing} listing */
  #showHeadings({ view, sort, subject }) {
    const head = byId("table-head");
    const focused = head.contains(document.activeElement) && document.activeElement?.textContent;
    head.replaceChildren();
    /** @param {string} column @param {string} label @param {string} className */
    const add = (column, label, className) => {
      const sorter = button("", () => this.#actions.sortBy(column), label);
      const heading = element("div", className, sorter);
      heading.role = "columnheader";
      if (column === sort.column) heading.ariaSort = sort.descending ? "descending" : "ascending";
      head.append(heading);
      if (label === focused) sorter.focus();
    };
    add("name", subject, "");
    if (this.#fit.hasLocation) add("location", "location", "");
    for (const column of this.#fit.columns) {
      const heading = view.columns[column]?.heading ?? "";
      add(heading, heading, "number");
    }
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
    this.#listing?.rows.slice(first, end).forEach((row, offset) => {
      const position = first + offset;
      const line = this.#drawn.get(position) ?? this.#line(row, position);
      line.ariaSelected = String(position === this.#selected);
      if (!line.isConnected) this.#body.insertBefore(line, this.#body.children.item(offset));
      this.#drawn.set(position, line);
    });
    this.#grid.setAttribute("aria-activedescendant", this.#drawn.get(this.#selected)?.id ?? "");
  }

  /** @param {Entry} row @param {number} position */
  #line(row, position) {
    const cells = [this.#nameCell(row)];
    if (this.#fit.hasLocation) cells.push(this.#locationCell(row));
    for (const column of this.#fit.columns) cells.push(this.#numberCell(row, column));
    for (const cell of cells) cell.role = "gridcell";
    const line = element("div", "", ...cells);
    line.classList.toggle("uncounted", !isCounted(row));
    line.classList.toggle("opens", row.children !== undefined || opening(row) !== undefined);
    line.id = `row-${position}`;
    line.role = "row";
    line.ariaRowIndex = String(position + 2);
    line.style.top = `${position * ROW_HEIGHT}px`;
    line.addEventListener("click", () => this.#actions.open(row));
    return line;
  }

  /** @param {Entry} row */
  #nameCell(row) {
    const note = row.children ? undefined : row.json.note;
    const length = Math.floor(this.#fit.nameLength * (note ? NAME_SHARE_WITH_NOTE : 1));
    const name = element("span", row.children ? "name group" : "name", this.#cut(row.label, length));
    const cell = element("div", "subject", swatchOf(row), name);
    cell.title = printable([shorten(row.children ? row.name : row.label, MAX_TOOLTIP_NAME), note].join(" ").trim());
    if (note) cell.append(element("span", !row.children && row.json.state === "failed" ? "note failed" : "note", note));
    return cell;
  }

  /** @param {string} label @param {number} length */
  #cut(label, length) {
    if (label.length <= length) return label;
    const cuts =
      this.#cuts.get(length) ?? distinctCuts(new Set(this.#listing?.peers.map((peer) => peer.label)), length);
    this.#cuts.set(length, cuts);
    return cuts.get(label) ?? label;
  }

  /** @param {Entry} row */
  #locationCell(row) {
    if (row.children) return element("div", "muted", quantity(row.itemCount, this.#listing?.view.noun ?? ""));
    const cell = element("div", "muted location", element("bdi", "", locationOf(row, shortPath)));
    cell.title = printable(locationOf(row));
    return cell;
  }

  /** @param {Entry} row @param {number} column */
  #numberCell(row, column) {
    const value = row.values[column] ?? null;
    const cell = element("div", "number", value === null ? "–" : grouped(value));
    if (value !== null && !isCounted(row)) cell.title = "Not part of the totals";
    if (value !== null && isCounted(row) && column === this.#listing?.metric) {
      cell.classList.add("bar");
      cell.style.setProperty("--share", `${(100 * value) / (this.#largest[column] ?? 1)}%`);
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
    const rows = this.#listing?.rows ?? [];
    const row = rows[Math.max(0, Math.min(rows.length - 1, this.#selected + step))];
    if (row) this.#actions[event.key === "Enter" ? "open" : "select"](row);
  }
}

/** In the colour of the entry's tile. @param {Entry} entry */
function swatchOf(entry) {
  const hue = hueOf(entry);
  const swatch = element("span", "swatch");
  swatch.classList.toggle("grey", hue === null);
  swatch.style.setProperty("--hue", String(hue ?? 0));
  if (!entry.children && entry.json.kind) {
    swatch.classList.add(entry.json.kind);
    swatch.role = "img";
    swatch.ariaLabel = entry.json.kind;
  }
  return swatch;
}
