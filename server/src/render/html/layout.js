// Where the treemap's tiles go: files first, then the functions of each.
/* exported layOutTreemap */

const HEADING_HEIGHT = 18;
/** In square pixels. What is smaller joins one tile for the rest, so the number of tiles depends on the screen alone. */
const MIN_FUNCTION_AREA = 20;
const MIN_FILE_AREA = 400;

/** @typedef {Omit<Tile, keyof Box>} Part */

/** @param {Row[]} rows @param {Metric} metric @param {Box} box @returns {Tile[]} */
function layOutTreemap(rows, metric, box) {
  /** @param {Row} row */
  const sizeOf = (row) => (row.counted ? (row.item.counts?.[metric] ?? 0) : 0);
  /** @type {Map<JsonFile | null, Part>} */
  const files = new Map();
  for (const row of rows.filter(sizeOf)) {
    const part = files.get(row.file) ?? { kind: "file", label: row.file?.path ?? "", size: 0, rows: [] };
    files.set(row.file, part);
    part.size += sizeOf(row);
    part.rows.push(row);
  }
  return squarify(withRest([...files.values()], box, MIN_FILE_AREA, "smaller file"), box).flatMap((file) => {
    if (file.kind === "rest") return [file];
    const heading = file.height > 2.5 * HEADING_HEIGHT && file.width > 40 ? HEADING_HEIGHT : 0;
    const inner = { x: file.x, y: file.y + heading, width: file.width - 2, height: file.height - heading - 2 };
    /** @type {Part[]} */
    const parts = file.rows.map((row) => ({ kind: "function", label: row.item.name, size: sizeOf(row), rows: [row] }));
    const tiles = squarify(withRest(parts, inner, MIN_FUNCTION_AREA, "smaller function"), inner);
    return heading ? [{ ...file, width: inner.width, height: heading }, ...tiles] : tiles;
  });
}

/**
 * Sorts the parts, largest first, and joins the smallest.
 * @param {Part[]} parts @param {Box} box @param {number} minArea @param {string} noun @returns {Part[]}
 */
function withRest(parts, box, minArea, noun) {
  const sorted = parts.toSorted((a, b) => b.size - a.size);
  const capacity = (box.width * box.height) / minArea;
  const minSize = totalSize(parts) / capacity;
  // Some stand alone even if all are too small, so that each zoom into the rest leaves fewer.
  const alone = sorted.filter((part) => part.size >= minSize).length || Math.ceil(capacity / 2);
  const rest = sorted.slice(alone);
  if (rest.length < 2) return sorted;
  const rows = rest.flatMap((part) => part.rows);
  return [...sorted.slice(0, alone), { kind: "rest", label: quantity(rest.length, noun), size: totalSize(rest), rows }];
}

/**
 * The squarified layout: a strip along the shorter side takes parts for as long as that makes them squarer.
 * @param {Part[]} parts @param {Box} box @returns {Tile[]}
 */
function squarify(parts, box) {
  if (box.width <= 0 || box.height <= 0) return [];
  const scale = (box.width * box.height) / totalSize(parts);
  const free = { ...box };
  /** @type {Tile[]} */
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
