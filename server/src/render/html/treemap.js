// The treemap's answers to the pointer and the keyboard.
/* exported Treemap */

/** @type {Record<string, [number, number] | undefined>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_TOOLTIP_NAME = 300;

/**
 * @typedef {object} Actions What the reader can do to an entry.
 * @property {(entry: Entry) => void} select
 * @property {(entry: Entry) => void} open Walks into a group, or goes to an item's source.
 * @property {(group: Group, skipped: number) => void} zoom
 */

/**
 * @typedef {object} Scene What the treemap shows.
 * @property {JsonView} view
 * @property {Group} group
 * @property {number} skipped
 * @property {number} metric
 */

class Treemap {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("treemap"));
  #actions;
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Tile[]} */
  #tiles = [];
  /** @type {Entry | undefined} */
  #selected;
  /** @type {Tile | undefined} */
  #current;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#canvas.addEventListener("pointermove", (event) => this.#hover(event));
    this.#canvas.addEventListener("pointerleave", () => this.#hover(undefined));
    this.#canvas.addEventListener("click", (event) => this.#choose(this.#tileAt(event)));
    this.#canvas.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#layOut()).observe(this.#canvas);
    // A canvas does not follow the theme by itself. VS Code announces a new one in the body's attributes.
    const repaint = () => paintTiles(this.#canvas, this.#tiles);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
    new MutationObserver(repaint).observe(document.body, { attributes: true });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.#layOut();
  }

  /** Marks the entry's tile, or the one that stands for it. @param {Entry | undefined} entry */
  select(entry) {
    this.#selected = entry;
    /** @type {Tile | undefined} */
    let found;
    const isDrawn = entry && this.#scene && entry.counted[this.#scene.metric] && entry.parent?.shown.includes(entry);
    for (let holder = isDrawn ? entry : undefined; holder && !found; holder = holder.parent) {
      const own = this.#tiles.filter((tile) => tile.entry === holder);
      found = holder === entry ? own[0] : own.at(-1);
    }
    this.#mark(found);
  }

  #layOut() {
    if (!this.#scene) return;
    const { group, skipped, metric } = this.#scene;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#tiles = layOutTreemap(group, skipped, metric, { x: 0, y: 0, width, height });
    byId("treemap-empty").hidden = this.#tiles.length > 0;
    paintTiles(this.#canvas, this.#tiles);
    this.#hover(undefined);
    this.select(this.#selected);
  }

  /** @param {MouseEvent} event */
  #tileAt({ offsetX: x, offsetY: y }) {
    return this.#tiles.findLast(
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
    const [title = "", ...lines] = this.#describe(tile);
    const heading = element("p", tile.entry.children ? "group" : "name", title);
    tooltip.replaceChildren(heading, ...lines.map((line) => element("p", "muted", line)));
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight)}px`;
  }

  /** @param {Tile} tile */
  #describe(tile) {
    if (!this.#scene) return [];
    const { entry, size, rest } = tile;
    const { view, metric } = this.#scene;
    const share = `${percent(size, view.totals[metric] ?? 0)} of all`;
    if (entry.children) {
      const amount = quantity(size, view.columns[metric]?.noun ?? "");
      const name = shorten(rest ? tileLabel(tile) : entry.name, MAX_TOOLTIP_NAME);
      return [name, `${amount} · ${share}`, "Click or press Enter to zoom in"];
    }
    const facts = [entry.json.kind, valuesText(entry.values, view.columns), share, entry.json.note];
    const lines = [shorten(entry.label, MAX_TOOLTIP_NAME), locationOf(entry, shortPath)];
    return [...lines, facts.filter(Boolean).join(" · ")].filter(Boolean);
  }

  /** @param {Tile | undefined} tile */
  #mark(tile) {
    this.#current = tile;
    placeOutline(byId("treemap-selection"), tile);
  }

  /** @param {Tile | undefined} tile */
  #choose(tile) {
    if (tile?.rest && tile.entry.children) this.#actions.zoom(tile.entry, tile.rest.skipped);
    else if (tile) this.#actions.open(tile.entry);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = ARROW_DIRECTIONS[event.key];
    if (direction) this.#move(direction);
    else if (event.key === "Enter") this.#choose(this.#current);
    else if (event.key.toLowerCase() === "z") this.#zoomTowardsCurrent();
    else return;
    event.preventDefault();
  }

  /** One level down. */
  #zoomTowardsCurrent() {
    const groups = this.#current ? ancestorsOf(this.#current.entry) : [];
    const next = groups.find((group) => group.parent === this.#scene?.group);
    if (next) this.#actions.zoom(next, 0);
  }

  /** @param {[number, number]} direction */
  #move(direction) {
    const tiles = this.#tiles.filter((tile) => !tile.isFrame);
    const next = this.#current ? neighbour(tiles, this.#current, direction) : tiles[0];
    if (!next) return;
    if (!next.rest) this.#actions.select(next.entry);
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

/** @param {HTMLElement} outline @param {Tile | undefined} tile */
function placeOutline(outline, tile) {
  outline.hidden = !tile;
  if (!tile) return;
  const { x, y, width, height } = snapped(tile);
  Object.assign(outline.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}
