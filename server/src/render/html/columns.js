// Which of the table's columns fit its width, and how wide each is.
/* exported fitColumns */

const CELL_PADDING = 16;
const SORT_ARROW_WIDTH = 12;
const SWATCH_WIDTH = 17;
const MIN_NAME_WIDTH = 300;
const MIN_LOCATION_WIDTH = 170;
/** A narrower table gives its room to the numbers, since the details have the location too. */
const MIN_WIDTH_WITH_LOCATION = 760;
/** Names are cut in steps of this many letters, so that a slow resize seldom cuts them all anew. */
const NAME_LENGTH_STEP = 2;

/**
 * @typedef {object} Fit
 * @property {number[]} columns Their positions in the view.
 * @property {boolean} hasLocation
 * @property {number} nameLength In letters.
 * @property {string} template For CSS's grid.
 */

/**
 * A number is never cut. The chosen columns always show, and the others while the names keep enough room.
 * @param {HTMLElement} table @param {JsonView} view @param {number[]} chosen @param {number[]} largest By column.
 * @returns {Fit}
 */
function fitColumns(table, view, chosen, largest) {
  const style = getComputedStyle(table);
  const font = `600 ${style.fontSize} ${style.fontFamily}`;
  const widths = view.columns.map(({ heading }, column) => {
    const number = textWidth(grouped(largest[column] ?? 0).replace(/\d/g, "0"), font);
    return Math.ceil(Math.max(number, textWidth(heading, font) + SORT_ARROW_WIDTH)) + CELL_PADDING;
  });
  const hasLocation = table.clientWidth >= MIN_WIDTH_WITH_LOCATION;
  const reserved = MIN_NAME_WIDTH + (hasLocation ? MIN_LOCATION_WIDTH : 0);
  const columns = [];
  let free = table.clientWidth;
  const major = [...view.columns.keys()].filter((column) => !view.columns[column]?.is_minor);
  for (const column of new Set([...chosen, ...major, ...view.columns.keys()])) {
    const width = widths[column];
    if (width === undefined || (!chosen.includes(column) && free - width < reserved)) continue;
    columns.push(column);
    free -= width;
  }
  columns.sort((a, b) => a - b);
  const location = hasLocation ? Math.max(MIN_LOCATION_WIDTH, Math.floor(0.3 * free)) : 0;
  const letter = textWidth("0", `12px ${style.getPropertyValue("--code")}`);
  const letters = (free - location - CELL_PADDING - SWATCH_WIDTH) / letter;
  const sizes = [...(hasLocation ? [location] : []), ...columns.map((column) => widths[column] ?? 0)];
  return {
    columns,
    hasLocation,
    nameLength: Math.max(MIN_CUT_LENGTH, NAME_LENGTH_STEP * Math.floor(letters / NAME_LENGTH_STEP)),
    template: `minmax(0, 1fr) ${sizes.map((size) => `${size}px`).join(" ")}`,
  };
}
