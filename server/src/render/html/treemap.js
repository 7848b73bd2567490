// Draws the treemap, and answers the pointer and the keyboard on it.
/* exported Treemap */

/** @type {Record<string, [number, number] | undefined>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_TOOLTIP_NAME = 300;

/**
 * @typedef {object} TreemapActions
 * @property {(row: Row) => void} select
 * @property {(row: Row) => void} open
 * @property {(label: string, keep: (row: Row) => boolean) => void} zoom
 */

class Treemap {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("treemap"));
  #actions;
  /** @type {Row[]} */
  #rows = [];
  /** @type {Metric} */
  #metric = "insts";
  /** @type {Tile[]} */
  #tiles = [];
  /** @type {Row | undefined} */
  #selected;
  /** @type {Tile | undefined} */
  #current;

  /** @param {TreemapActions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#canvas.addEventListener("pointermove", (event) => this.#hover(event));
    this.#canvas.addEventListener("pointerleave", () => this.#hover(undefined));
    this.#canvas.addEventListener("click", (event) => this.#choose(this.#tileAt(event)));
    this.#canvas.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#layOut()).observe(this.#canvas);
    // A canvas does not follow the theme by itself. VS Code announces a new one in the body's attributes.
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint());
    new MutationObserver(() => this.#paint()).observe(document.body, { attributes: true });
  }

  /** @param {Row[]} rows @param {Metric} metric */
  show(rows, metric) {
    this.#rows = rows;
    this.#metric = metric;
    this.#layOut();
  }

  /** @param {Row | undefined} row */
  select(row) {
    this.#selected = row;
    this.#mark(row && this.#tiles.find((tile) => tile.kind !== "file" && tile.rows.includes(row)));
  }

  #layOut() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#tiles = layOutTreemap(this.#rows, this.#metric, { x: 0, y: 0, width, height });
    byId("treemap-empty").hidden = this.#tiles.length > 0;
    this.#paint();
    this.#hover(undefined);
    this.select(this.#selected);
  }

  #paint() {
    const context = this.#canvas.getContext("2d");
    if (!context) return;
    this.#canvas.width = Math.round(this.#canvas.clientWidth * devicePixelRatio);
    this.#canvas.height = Math.round(this.#canvas.clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.#canvas);
    const dark = style.color === "rgb(255, 255, 255)";
    const largest = this.#tiles.reduce((size, tile) => Math.max(size, tile.kind === "function" ? tile.size : 0), 1);
    for (const tile of this.#tiles) {
      const { x, y, width, height } = snapped(tile);
      context.fillStyle = tileColour(tile, largest, dark);
      context.fillRect(x, y, width, height);
      if (width < 46 || height < 15) continue;
      context.font = `${tile.kind === "file" ? 600 : 400} 11px ${style.fontFamily}`;
      context.fillStyle = dark ? "#f2f4f7" : "#16191d";
      const size = tile.kind === "file" ? `  ·  ${grouped(tile.size)}` : "";
      const room = width - 8;
      const label = fitted(context, printable(tile.label), room);
      context.fillText(context.measureText(label + size).width <= room ? label + size : label, x + 4, y + 12);
      if (height < 32) continue;
      context.fillStyle = dark ? "#f2f4f7b8" : "#16191db8";
      context.fillText(grouped(tile.size), x + 4, y + 26, room);
    }
  }

  /** @param {MouseEvent} event */
  #tileAt({ offsetX: x, offsetY: y }) {
    return this.#tiles.find(
      (tile) => x >= tile.x && x < tile.x + tile.width && y >= tile.y && y < tile.y + tile.height,
    );
  }

  /** @param {MouseEvent | undefined} event */
  #hover(event) {
    const tile = event && this.#tileAt(event);
    const tooltip = byId("tooltip");
    placeOutline(byId("treemap-hover"), tile);
    tooltip.hidden = !tile;
    if (!tile) return;
    const [title, ...lines] = this.#describe(tile);
    tooltip.replaceChildren(element("p", "name", title), ...lines.map((line) => element("p", "muted", line)));
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${event.clientY + 18}px`;
  }

  /** @param {Tile} tile @returns {[string, ...string[]]} */
  #describe({ kind, label, size, rows: [row] }) {
    const title = shorten(label, MAX_TOOLTIP_NAME);
    if (kind === "function" && row?.item.counts) {
      return [title, locationText(row.file, row.item.line), countsText(row.item.counts)];
    }
    return [title, quantity(size, METRIC_NOUNS[this.#metric]), "Click or press Enter to zoom in"];
  }

  /** @param {Tile | undefined} tile */
  #mark(tile) {
    this.#current = tile;
    placeOutline(byId("treemap-selection"), tile);
  }

  /** @param {Tile | undefined} tile */
  #choose(tile) {
    const first = tile?.rows[0];
    if (!first) return;
    if (tile.kind === "function") {
      this.#actions.open(first);
    } else if (tile.kind === "file") {
      this.#zoomToFile(first);
    } else {
      const rest = new Set(tile.rows);
      this.#actions.zoom(tile.label, (row) => rest.has(row));
    }
  }

  /** @param {Row} member */
  #zoomToFile({ file }) {
    this.#actions.zoom(locationText(file, null), (row) => row.file === file);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = ARROW_DIRECTIONS[event.key];
    const member = this.#current?.rows[0];
    if (direction) this.#move(direction);
    else if (event.key === "Enter") this.#choose(this.#current);
    else if (event.key.toLowerCase() === "z" && member) this.#zoomToFile(member);
    else return;
    event.preventDefault();
  }

  /** @param {[number, number]} direction */
  #move(direction) {
    const tiles = this.#tiles.filter((tile) => tile.kind !== "file");
    const next = this.#current ? neighbour(tiles, this.#current, direction) : tiles[0];
    if (!next) return;
    if (next.kind === "function" && next.rows[0]) this.#actions.select(next.rows[0]);
    this.#mark(next);
    byId("treemap-focus").textContent = printable(this.#describe(next).join(", "));
  }
}

/**
 * The tile that is nearest to the middle of one edge, among those beyond that edge.
 * @param {Tile[]} tiles @param {Tile} from @param {[number, number]} direction
 */
function neighbour(tiles, from, [right, down]) {
  const x = from.x + (from.width * (1 + right)) / 2;
  const y = from.y + (from.height * (1 + down)) / 2;
  /** @param {Tile} tile */
  const isBeyond = (tile) =>
    right * (tile.x + (right < 0 ? tile.width : 0) - x) + down * (tile.y + (down < 0 ? tile.height : 0) - y) > -0.01;
  /** @param {Tile} tile */
  const distance = (tile) =>
    Math.hypot(Math.max(tile.x - x, 0, x - tile.x - tile.width), Math.max(tile.y - y, 0, y - tile.y - tile.height));
  return tiles.filter(isBeyond).sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * The hue is the file's, and larger tiles are stronger.
 * @param {Tile} tile @param {number} largest @param {boolean} dark
 */
function tileColour({ kind, rows, size }, largest, dark) {
  const hue = rows[0]?.hue ?? 0;
  if (kind === "rest") return `oklch(${dark ? 0.33 : 0.92} 0.012 ${hue})`;
  if (kind === "file") return `oklch(${dark ? 0.31 : 0.94} 0.03 ${hue})`;
  const strength = Math.sqrt(size / largest);
  const lightness = dark ? 0.37 + 0.13 * strength : 0.86 - 0.13 * strength;
  return `oklch(${lightness} ${0.05 + 0.07 * strength} ${hue})`;
}

/**
 * On whole pixels, with one left free as a border.
 * @param {Box} box @returns {Box}
 */
function snapped(box) {
  const [x, y] = [Math.round(box.x), Math.round(box.y)];
  const width = Math.max(1, Math.round(box.x + box.width) - x - 1);
  return { x, y, width, height: Math.max(1, Math.round(box.y + box.height) - y - 1) };
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
function fitted(context, text, room) {
  // No letter is narrower than this, which spares measuring all of a very long name.
  let length = Math.min(text.length, Math.floor(room / 3));
  while (length > 1 && context.measureText(shorten(text, length)).width > room) length -= Math.ceil(length / 16);
  return shorten(text, length);
}

/** @param {HTMLElement} outline @param {Tile | undefined} tile */
function placeOutline(outline, tile) {
  outline.hidden = !tile;
  if (!tile) return;
  const { x, y, width, height } = snapped(tile);
  Object.assign(outline.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}
