// The treemap's colours and labels.
/* exported paintTiles */

const LABEL_PADDING = 4;
const MIN_LABEL = { width: 34, height: 15 };
/** Fewer letters of a name are only noise. */
const MIN_LETTERS = 4;
/** From this height on, a tile has its size below its name. */
const TWO_LINES_HEIGHT = 31;

/** @param {HTMLCanvasElement} canvas @param {Tile[]} tiles */
function paintTiles(canvas, tiles) {
  const context = canvas.getContext("2d");
  if (!context || canvas.clientWidth === 0 || canvas.clientHeight === 0) return;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const dark = style.color === "rgb(255, 255, 255)";
  const stripes = stripePattern(context, dark);
  const largest = tiles.reduce((size, tile) => Math.max(size, tile.entry.children ? 0 : tile.size), 1);
  for (const tile of tiles) {
    const box = snapped(tile);
    context.fillStyle = tileColour(tile, largest, dark);
    context.fillRect(box.x, box.y, box.width, box.height);
    if (stripes && !tile.entry.children && tile.entry.json.kind === "data") {
      context.fillStyle = stripes;
      context.fillRect(box.x, box.y, box.width, box.height);
    }
    if (box.width < MIN_LABEL.width || box.height < MIN_LABEL.height) continue;
    context.font = `${tile.entry.children && !tile.rest ? 600 : 400} 11px ${style.fontFamily}`;
    paintLabel(context, tile, dark ? "#f2f4f7" : "#16191d");
  }
}

/** @param {Tile} tile */
function tileLabel({ entry, rest }) {
  return rest ? `${grouped(rest.count)} smaller` : entry.label;
}

/** @param {CanvasRenderingContext2D} context @param {Tile} tile @param {string} ink */
function paintLabel(context, tile, ink) {
  const { x, y, width, height } = snapped(tile);
  const [left, room] = [x + LABEL_PADDING, width - 2 * LABEL_PADDING];
  const label = fitted(context, printable(tileLabel(tile)), room);
  if (!label) return;
  context.fillStyle = ink;
  context.fillText(label, left, y + (tile.isFrame ? 13 : 12));
  const used = context.measureText(`${label}  `).width;
  const size = grouped(tile.size);
  context.font = context.font.replace("600 ", "");
  context.fillStyle = `${ink}c0`;
  const needed = context.measureText(size).width;
  if (tile.isFrame && used + needed <= room) context.fillText(size, left + used, y + 13);
  if (!tile.isFrame && height >= TWO_LINES_HEIGHT && needed <= room) context.fillText(size, left, y + 26);
}

/**
 * The longest form of a label that fits, or else the start of its shortest form.
 * @param {CanvasRenderingContext2D} context @param {string} whole @param {number} room
 */
function fitted(context, whole, room) {
  // No letter is narrower than this, which spares measuring all of a very long name.
  const mostLetters = Math.floor(room / 3);
  /** @param {string} text */
  const fits = (text) => text.length <= mostLetters && context.measureText(text).width <= room;
  const shortest = ownName(whole);
  const form = [whole, withoutModules(whole), shortest].find(fits);
  if (form !== undefined) return form;
  for (let length = Math.min(shortest.length, mostLetters); length >= MIN_LETTERS; length -= Math.ceil(length / 16)) {
    const cut = `${shortest.slice(0, length)}…`.toWellFormed();
    if (fits(cut)) return cut;
  }
  return "";
}

/**
 * The hue is the group's, and larger tiles are stronger.
 * @param {Tile} tile @param {number} largest @param {boolean} dark
 */
function tileColour({ entry, rest, size, isFrame, depth }, largest, dark) {
  const hue = hueOf(entry);
  /** @param {number} lightness @param {number} chroma */
  const oklch = (lightness, chroma) => `oklch(${lightness} ${hue === null ? 0.008 : chroma} ${hue ?? 255})`;
  if (isFrame) return oklch(dark ? 0.27 + 0.03 * depth : 0.955 - 0.025 * depth, 0.025 + 0.01 * depth);
  if (rest) return oklch(dark ? 0.35 : 0.88, 0.02);
  const strength = Math.min(1, Math.sqrt(size / largest));
  return oklch(dark ? 0.41 + 0.09 * strength : 0.845 - 0.085 * strength, 0.065 + 0.05 * strength);
}

/** Data is striped, so that it stands out from the code of its group. @param {CanvasRenderingContext2D} context @param {boolean} dark */
function stripePattern(context, dark) {
  const side = 6;
  const swatch = new OffscreenCanvas(side, side);
  const pen = swatch.getContext("2d");
  if (!pen) return null;
  pen.fillStyle = dark ? "#00000055" : "#ffffff88";
  for (let x = 0; x < side; x++) for (const step of [0, 1]) pen.fillRect(x, (2 * side - 1 - x - step) % side, 1, 1);
  return context.createPattern(swatch, "repeat");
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
