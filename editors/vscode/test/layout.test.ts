// The graph's geometry, on shapes that would be tedious to reach through an editor.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import type { Drawing, Point } from "../src/graph/drawing";
import { layOut } from "../src/graph/layout";
import { sketch } from "../src/graph/sketch";
import type { Block, Edge, Graph } from "../src/protocol";

const KINDS = ["jump", "true", "false", "case", "default", "unwind"] as const;

function block(id: number, length: number): Block {
  const lines = [`block${id}():`, ...Array.from({ length }, (_, row) => `  v${row}: i32 = i32.const ${row}`)];
  return { id, insts: length, calls: 0, address_ops: 0, phis: 0, loop_depth: 0, line: 1000 * id, lines };
}

/** Every block is reachable. There are loops, with and without a back edge, self-loops, and parallel edges. */
function randomGraph(seed: number): Graph {
  let state = seed;
  const below = (limit: number) => (state = (state * 48271) % 0x7fffffff) % limit;
  const blocks = Array.from({ length: 1 + below(10) }, (_, id) => block(id, below(12)));
  const edge = (from: number, to: number): Edge => ({
    from,
    to,
    kind: KINDS[below(6)] ?? "jump",
    back: to <= from && below(3) > 0,
  });
  const tree = blocks.slice(1).map(({ id }) => edge(below(id), id));
  const others = Array.from({ length: below(12) }, () => edge(below(blocks.length), below(blocks.length)));
  return { name: "random", blocks, edges: [...tree, ...others] };
}

/** The points that a path passes through, without those that steer its curves. */
function stops(path: string): Point[] {
  let x = NaN;
  return path.split(/(?=[MVC])/).map((step) => {
    const numbers = step.slice(1).trim().split(/[ ,]/).map(Number);
    x = numbers.at(-2) ?? x;
    return { x, y: numbers.at(-1) ?? NaN };
  });
}

function holds(box: Drawing["boxes"][number] | undefined, point: Point | undefined, margin: number): boolean {
  assert.ok(box && point);
  const within = (value: number, start: number, size: number) => Math.abs(value - start - size / 2) < size / 2 + margin;
  return within(point.x, box.x, box.width) && within(point.y, box.y, box.height);
}

describe("the graph's layout", () => {
  it("joins each arrow to its two blocks, and keeps it out of all", () => {
    for (let seed = 1; seed <= 300; seed++) {
      const graph = randomGraph(seed);
      const { boxes, arrows } = layOut(sketch(graph, new Set(), true));
      assert.equal(arrows.length, graph.edges.length);
      for (const { from, to, path, labelAt } of arrows) {
        const points = stops(path);
        const name = `seed ${seed}, from ${from} to ${to}: ${path}`;
        assert.ok(holds(boxes[from], points[0], 1) && holds(boxes[to], points.at(-1), 1), name);
        assert.ok(!boxes.some((box) => [...points, labelAt].some((point) => holds(box, point, -1))), name);
        const end = points.at(-1);
        assert.notDeepEqual(points.at(-2), end, `its head has no direction, ${name}`);
        const isFromBelow = (points.at(-2)?.y ?? NaN) > (end?.y ?? NaN);
        if (from !== to && isFromBelow) assert.ok(end && end.y > (boxes[to]?.y ?? NaN), `its head is hidden, ${name}`);
      }
    }
  });

  it("shortens a long block, but keeps its last line", () => {
    const { boxes } = sketch({ name: "long", blocks: [block(0, 100)], edges: [] }, new Set([100]), true);
    assert.deepEqual(boxes[0]?.rows.slice(-2), [
      { text: "… 61 more lines in the listing", line: 39, leadsTo: "listing" },
      { text: "v99: i32 = i32.const 99", line: 100, leadsTo: "source" },
    ]);
  });
});
