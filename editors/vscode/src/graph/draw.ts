// Makes a graph's drawing without holding up the editor, or says why there is none.

import { once } from "node:events";
import path from "node:path";
import { Worker } from "node:worker_threads";

import type { Graph, SourceLine } from "../protocol";
import { counted, errorText } from "../text";
import type { Drawing } from "./drawing";
import { sketch } from "./sketch";

const MAX_BLOCKS = 1000;
const MAX_EDGES = 2000;
/** The time depends on how far edges reach, so the sizes alone do not bound it. */
const MAX_SECONDS = 30;
/** dagre recurses along paths. */
const THREAD_LIMITS = { stackSizeMb: 32, maxOldGenerationSizeMb: 1024 };
const ALTERNATIVE = "The listing has every block, and “irlens show --cfg” writes the graph for Graphviz.";

export async function draw(
  graph: Graph,
  sources: readonly SourceLine[],
  withInstructions: boolean,
  cancelled: AbortSignal,
): Promise<Drawing | string> {
  const size = `${counted(graph.blocks.length, "block")} and ${counted(graph.edges.length, "edge")}`;
  if (graph.blocks.length > MAX_BLOCKS || graph.edges.length > MAX_EDGES) {
    const limit = `${counted(MAX_BLOCKS, "block")} and ${counted(MAX_EDGES, "edge")}`;
    return `This graph is too large to draw: it has ${size}, and the limit is ${limit}. ${ALTERNATIVE}`;
  }
  const thread = new Worker(path.join(__dirname, "layout-thread.js"), {
    workerData: sketch(graph, new Set(sources.map(({ line }) => line)), withInstructions),
    resourceLimits: THREAD_LIMITS,
  });
  const timeout = AbortSignal.timeout(MAX_SECONDS * 1000);
  try {
    const [drawing] = (await once(thread, "message", { signal: AbortSignal.any([cancelled, timeout]) })) as [Drawing];
    return drawing;
  } catch (error) {
    const reason = timeout.aborted ? `it took more than ${MAX_SECONDS} seconds` : errorText(error);
    return `This graph of ${size} could not be laid out: ${reason}. ${ALTERNATIVE}`;
  } finally {
    // An error that nobody listens for would be thrown in the extension host.
    void thread.on("error", () => undefined).terminate();
  }
}
