// Decides what each block and edge says, and how much room a block needs.

import type { Block, Edge, Graph } from "../protocol";
import { BLOCK_MARK, HOT_MARK } from "../run/marks";
import { counted } from "../text";
import { type Box, CHARACTER_WIDTH, ROW_HEIGHT, type Row, type Sketch } from "./drawing";

const MAX_ROWS = 40;
const MAX_COLUMNS = 64;
const MAX_SOURCE_COLUMNS = 44;
const MAX_LABEL_LENGTH = 32;
const HORIZONTAL_PADDING = 20;
const VERTICAL_PADDING = 6;

export function sketch(graph: Graph, linesWithSource: ReadonlySet<number>, withInstructions: boolean): Sketch {
  return {
    boxes: graph.blocks.map((block) => box(block, withInstructions ? instructions(block, linesWithSource) : [])),
    arrows: graph.edges.map((edge) => ({ ...edge, label: label(edge) })),
  };
}

function box(block: Block, instructionRows: Row[]): Box {
  const headings = [heading(block), ...executedCounts(block)];
  const rows = [...headings.map((text): Row => ({ text, line: block.line, leadsTo: "listing" })), ...instructionRows];
  const columns = Math.max(...headings.map(({ length }) => length), ...instructionRows.map(columnsFor));
  return {
    rows,
    inLoop: block.loop_depth > 0,
    heat: heat(block),
    width: Math.ceil(columns * CHARACTER_WIDTH) + HORIZONTAL_PADDING,
    height: rows.length * ROW_HEIGHT + VERTICAL_PADDING,
  };
}

/** The page cuts what is longer, and has it all in a tooltip. */
function columnsFor({ text }: Row): number {
  return Math.min(text.length, text.startsWith(";;") ? MAX_SOURCE_COLUMNS : MAX_COLUMNS);
}

function heading({ id, insts, calls, address_ops, phis, loop_depth }: Block): string {
  const parts = [
    `block${id}`,
    counted(insts, "inst"),
    calls > 0 && counted(calls, "call"),
    address_ops > 0 && counted(address_ops, "addr op"),
    phis > 0 && counted(phis, "phi"),
    loop_depth > 0 && `loop depth ${loop_depth}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function executedCounts({ entered, executed = 0, hot }: Block): string[] {
  if (entered === undefined) return [];
  if (entered === 0) return ["never ran"];
  return [`ran ${entered.toLocaleString("en")}× · ${executed.toLocaleString("en")} executed${hot ? HOT_MARK : ""}`];
}

function heat({ entered, hot }: Block): Box["heat"] {
  if (entered === undefined) return undefined;
  return hot ? "hot" : entered > 0 ? "ran" : "never-ran";
}

/** A long block keeps its start and its last line, which says where it leads. */
function instructions(block: Block, linesWithSource: ReadonlySet<number>): Row[] {
  const rows = block.lines.map((text, offset): Row => {
    const line = block.line + offset;
    const shown = offset === 0 ? text.replace(BLOCK_MARK, "") : text;
    return { text: shown.trim(), line, leadsTo: linesWithSource.has(line) ? "source" : undefined };
  });
  // The heading has the name, so the header adds only parameters.
  if (/^(block|bb)\d+(\(\))?:$/.test(rows[0]?.text ?? "")) rows.shift();
  const firstHidden = rows[MAX_ROWS - 2];
  if (firstHidden && rows.length > MAX_ROWS) {
    const hidden = rows.length - (MAX_ROWS - 1);
    const text = `… ${counted(hidden, "more line")} in the listing`;
    rows.splice(MAX_ROWS - 2, hidden, { text, line: firstHidden.line, leadsTo: "listing" });
  }
  return rows;
}

/** Words, so that colour is not all that tells the kinds apart. */
function label({ kind, back, label: cases }: Edge): string {
  const shortCases = cases && cases.length > MAX_LABEL_LENGTH ? `${cases.slice(0, MAX_LABEL_LENGTH)}…` : cases;
  return [shortCases ?? (kind !== "jump" && kind), back && "back"].filter(Boolean).join(", ");
}
