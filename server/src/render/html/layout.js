// Where the treemap's tiles go: the groups first, and in each group whatever it has room for.
/* exported layOutTreemap */

const HEADING_HEIGHT = 18;
const FRAME_WIDTH = 2;
/** A smaller group is one tile, which a click opens. */
const MIN_FRAME = { width: 56, height: 44 };
/** Headings that are nested deeper would take more room than they explain. */
const MAX_FRAME_DEPTH = 2;
/** In square pixels. What is smaller joins one tile for the rest, so the number of tiles depends on the screen alone. */
const MIN_TILE_AREA = 36;

/**
 * A frame comes before the tiles that lie on it.
 * @param {Group} group @param {number} skipped @param {number} metric @param {Box} box @returns {Tile[]}
 */
function layOutTreemap(group, skipped, metric, box, depth = 0) {
  /** @type {Tile[]} */
  const tiles = [];
  for (const placed of squarify(partsOf(group, skipped, metric, box), box)) {
    const { entry, x, y, width, height } = placed;
    const hasRoom = depth <= MAX_FRAME_DEPTH && width >= MIN_FRAME.width && height >= MIN_FRAME.height;
    const isFrame = hasRoom && !placed.rest && entry.children !== undefined;
    tiles.push({ ...placed, depth, isFrame });
    if (!isFrame) continue;
    const inner = {
      x: x + FRAME_WIDTH,
      y: y + HEADING_HEIGHT,
      width: width - 2 * FRAME_WIDTH,
      height: height - HEADING_HEIGHT - FRAME_WIDTH,
    };
    for (const tile of layOutTreemap(entry, 0, metric, inner, depth + 1)) tiles.push(tile);
  }
  return tiles;
}

/**
 * The children, largest first, with the smallest joined.
 * @param {Group} group @param {number} skipped @param {number} metric @param {Box} box @returns {Part[]}
 */
function partsOf(group, skipped, metric, box) {
  const entries = bySize(group.shown, metric).slice(skipped);
  const parts = entries.map((entry) => ({ entry, size: entry.counted[metric] ?? 0 })).filter(({ size }) => size > 0);
  const capacity = (box.width * box.height) / MIN_TILE_AREA;
  const minSize = totalSize(parts) / capacity;
  // Some stand alone even if all are too small, so that each zoom into the rest leaves fewer.
  const alone = parts.filter((part) => part.size >= minSize).length || Math.ceil(capacity / 2);
  const rest = parts.slice(alone);
  if (rest.length < 2) return parts;
  const joined = { entry: group, size: totalSize(rest), rest: { count: rest.length, skipped: skipped + alone } };
  return [...parts.slice(0, alone), joined];
}

/**
 * The squarified layout: a strip along the shorter side takes parts for as long as that makes them squarer.
 * @param {Part[]} parts @param {Box} box @returns {(Part & Box)[]}
 */
function squarify(parts, box) {
  if (box.width <= 0 || box.height <= 0) return [];
  const scale = (box.width * box.height) / totalSize(parts);
  const free = { ...box };
  /** @type {(Part & Box)[]} */
  const tiles = [];
  while (tiles.length < parts.length) {
    const upright = free.width >= free.height;
    const side = upright ? free.height : free.width;
    const strip = nextStrip(parts, tiles.length, (side * side) / scale);
    const thickness = (totalSize(strip) * scale) / side;
    let { x, y } = free;
    for (const part of strip) {
      const length = (part.size * scale) / thickness;
      tiles.push({ ...part, x, y, width: upright ? thickness : length, height: upright ? length : thickness });
      if (upright) y += length;
      else x += length;
    }
    free[upright ? "x" : "y"] += thickness;
    free[upright ? "width" : "height"] -= thickness;
  }
  return tiles;
}

/** @param {Part[]} parts @param {number} start @param {number} square The size that fills a square on the side. */
function nextStrip(parts, start, square) {
  const strip = [];
  let [sum, smallest, largest, best] = [0, Infinity, 0, Infinity];
  for (let part = parts[start]; part; part = parts[start + strip.length]) {
    sum += part.size;
    smallest = Math.min(smallest, part.size);
    largest = Math.max(largest, part.size);
    const worstRatio = Math.max((square * largest) / (sum * sum), (sum * sum) / (square * smallest));
    if (worstRatio > best) break;
    best = worstRatio;
    strip.push(part);
  }
  return strip;
}

/** @param {Part[]} parts */
function totalSize(parts) {
  return parts.reduce((sum, part) => sum + part.size, 0);
}
