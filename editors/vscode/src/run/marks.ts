// Reads what the server has written of a run into a function's view.

import type { FunctionView } from "../protocol";

export type MarkedRun = "none" | "current" | "partial" | "stale";

/** What follows a block's header. */
export const BLOCK_MARK = / {2};; (?:never ran|ran [\d,]+× .*)$/;
export const HOT_MARK = "  ◆ hot";

/** The second line repeats the lens. */
export function runMarkedIn({ text, graph }: FunctionView): MarkedRun {
  const parts = text.split("\n", 2)[1]?.split(" · ") ?? [];
  if (parts.includes("stale run")) return "stale";
  if (parts.includes("partial run")) return "partial";
  const hasCounts = parts.some((part) => /^(?:ran [\d,]+×|[\d,]+ executed inline)$/.test(part));
  return hasCounts || graph.some(({ blocks }) => blocks[0]?.entered !== undefined) ? "current" : "none";
}
