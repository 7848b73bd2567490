// Places a sketch's boxes with dagre, and routes its arrows between them.

import { type EdgeLabel, Graph, type GraphLabel, type NodeLabel, layout } from "@dagrejs/dagre";

import {
  type Arrow,
  type Box,
  CHARACTER_WIDTH,
  type Course,
  type Drawing,
  type Point,
  ROW_HEIGHT,
  type Sketch,
} from "./drawing";

const SPACING = { nodesep: 28, edgesep: 14, ranksep: 44, marginx: 16, marginy: 16 };
/** How far an arrow from a block to itself reaches out. */
const LOOP_REACH = 30;
const PORT_SPACING = 48;
const MIN_STEP = 0.5;

type PlacedBox = Box & Point;

/** An arrow between two boxes, from the upper to the lower whichever way it points. */
interface Route {
  arrow: Arrow;
  upper: number;
  lower: number;
  points: Point[];
}

export function layOut({ boxes, arrows }: Sketch): Drawing {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true }).setGraph({ ...SPACING });
  // dagre's own routes from a node to itself do not touch the node, so it only leaves room for them.
  const loops = boxes.map((_, id) => arrows.filter(({ from, to }) => from === id && to === id));
  boxes.forEach(({ width, height }, id) => {
    const room = Math.max(0, ...at(loops, id).map((arrow) => LOOP_REACH + labelWidth(arrow)));
    graph.setNode(String(id), { width: width + 2 * room, height });
  });
  const links = arrows
    .filter(({ from, to }) => from !== to)
    .map((arrow, name) => {
      // Turned round, back edges keep a loop's header above its body.
      const [upper, lower] = arrow.back ? [arrow.to, arrow.from] : [arrow.from, arrow.to];
      const label: EdgeLabel = { width: labelWidth(arrow), height: ROW_HEIGHT, labelpos: "c" };
      graph.setEdge(String(upper), String(lower), label, String(name));
      return { arrow, upper, lower, label };
    });
  layout(graph);

  const centres = boxes.map((_, id) => pointOf(graph.node(String(id))));
  const rankHeights = new Map<number, number>();
  centres.forEach(({ y }, id) => rankHeights.set(y, Math.max(rankHeights.get(y) ?? 0, at(boxes, id).height)));
  const reach = (y: number) => (rankHeights.get(y) ?? 0) / 2;
  const placed = boxes.map((box, id): PlacedBox => {
    const { x, y } = at(centres, id);
    return { ...box, x: x - box.width / 2, y: y - reach(y) };
  });

  // An arrow runs straight past each rank of boxes and bends only between ranks, so it crosses no box.
  const routes = links.map(({ label, ...link }) => {
    const points = (label.points ?? [])
      .slice(1, -1)
      .flatMap(({ x, y }) =>
        rankHeights.has(y) ? [-1, 1].map((side) => ({ x, y: y + side * reach(y) })) : [{ x, y }],
      );
    const route = { ...link, points, labelAt: pointOf(label) };
    // A loop with several entries has no back edge, and dagre turns one of its arrows round by itself.
    const isTurned = at(centres, link.upper).y > at(centres, link.lower).y;
    return isTurned ? { ...route, upper: link.lower, lower: link.upper, points: points.toReversed() } : route;
  });
  placed.forEach((box, id) => {
    const { y } = at(centres, id);
    attachBelow(
      box,
      y + reach(y),
      routes.filter(({ upper }) => upper === id),
    );
    attachAbove(
      box,
      routes.filter(({ lower }) => lower === id),
    );
  });

  const courses = new Map<Arrow, Course>();
  for (const { arrow, upper, points, labelAt } of routes) {
    courses.set(arrow, { path: curve(upper === arrow.from ? points : points.toReversed()), labelAt });
  }
  placed.forEach((box, id) => {
    at(loops, id).forEach((arrow, position, all) => courses.set(arrow, loop(arrow, box, position, all.length)));
  });
  const { width = 0, height = 0 } = graph.graph();
  const drawn = arrows.map((arrow) => ({ ...arrow, ...known(courses.get(arrow)) }));
  return { width, height, boxes: placed, arrows: drawn };
}

function attachBelow(box: PlacedBox, rankBottom: number, routes: Route[]): void {
  routes.sort((one, other) => at(one.points, 0).x - at(other.points, 0).x);
  routes.forEach(({ points }, position) => {
    const x = port(box, position, routes.length);
    points.unshift({ x, y: box.y + box.height }, { x, y: rankBottom });
  });
}

function attachAbove(box: PlacedBox, routes: Route[]): void {
  routes.sort((one, other) => at(one.points, -1).x - at(other.points, -1).x);
  routes.forEach(({ points }, position) => points.push({ x: port(box, position, routes.length), y: box.y }));
}

/** Arrows share a side of a box evenly, about its middle. */
function port(box: PlacedBox, position: number, count: number): number {
  return box.x + box.width / 2 + (position - (count - 1) / 2) * Math.min(PORT_SPACING, box.width / count);
}

function curve(route: Point[]): string {
  // A last step of no length has no direction, and would turn the arrow's head sideways.
  const points = route.filter(({ x, y }, position) => {
    const previous = route[position - 1];
    return !previous || Math.hypot(x - previous.x, y - previous.y) > MIN_STEP;
  });
  const steps = points.map(({ x, y }, position) => {
    const previous = points[position - 1];
    if (!previous) return `M${x},${y}`;
    const middle = (previous.y + y) / 2;
    return previous.x === x ? `V${y}` : `C${previous.x},${middle} ${x},${middle} ${x},${y}`;
  });
  return steps.join(" ");
}

/** On the right side, which several such arrows divide among them. */
function loop(arrow: Arrow, box: PlacedBox, position: number, count: number): Course {
  const share = box.height / count;
  const [x, y] = [box.x + box.width, box.y + share * (position + 0.5)];
  const [top, bottom, far] = [y - share * 0.3, y + share * 0.3, x + LOOP_REACH];
  return {
    path: `M${x},${bottom} C${far},${bottom} ${far},${top} ${x},${top}`,
    labelAt: { x: far + labelWidth(arrow) / 2, y },
  };
}

/** Never 0, for which dagre gives a label no place. */
function labelWidth({ label }: Arrow): number {
  return Math.max(1, Math.ceil(label.length * CHARACTER_WIDTH));
}

function pointOf({ x = 0, y = 0 }: Partial<Point>): Point {
  return { x, y };
}

function at<Item>(items: readonly Item[], position: number): Item {
  return known(items.at(position));
}

function known<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Error("the layout is incomplete");
  return item;
}
