// Turns a drawing into elements. Text is only ever set as text.

import type { Drawing, Row } from "../drawing";

export function renderBlocks({ boxes, arrows }: Drawing): HTMLElement[] {
  return boxes.map(({ rows, inLoop, heat, x, y, width, height }, id) => {
    const block = document.createElement("div");
    block.className = inLoop ? "block in-loop" : "block";
    if (heat) block.classList.add("counted", heat);
    block.role = "group";
    const exits = arrows.filter(({ from }) => from === id).map(({ label, to }) => `${label} to block${to}`.trim());
    block.ariaLabel = [`block${id}`, ...exits].join("; ");
    Object.assign(block.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    block.append(...rows.map(renderRow));
    return block;
  });
}

function renderRow({ text, leadsTo }: Row): HTMLElement {
  const row = document.createElement("div");
  row.className = "row";
  row.tabIndex = -1;
  row.title = text;
  if (leadsTo) row.role = "link";
  const commentStart = /(?<=^| {2});; /.exec(text)?.index ?? text.length;
  row.append(text.slice(0, commentStart));
  if (commentStart < text.length) {
    const comment = row.appendChild(document.createElement("span"));
    comment.className = "comment";
    comment.textContent = text.slice(commentStart);
  }
  return row;
}

export function renderEdges({ width, height, arrows }: Drawing): SVGElement {
  const edges = arrows.map(({ kind, back, label, labelAt, path }, position) => {
    // A marker takes its colour from where it is defined, so each edge has its own.
    const id = `head${position}`;
    // The thick dashes of a back edge would swallow a small head.
    const side = back ? 16 : 9;
    const size = { viewBox: "0 0 8 8", markerWidth: side, markerHeight: side, markerUnits: "userSpaceOnUse" };
    const head = svg(
      "marker",
      { id, ...size, refX: 7, refY: 4, orient: "auto" },
      svg("path", { d: "M0,0 L8,4 L0,8 Z" }),
    );
    const line = svg("path", { d: path, "marker-end": `url(#${id})` });
    return svg("g", { class: `edge ${kind}${back ? " back" : ""}` }, head, line, svg("text", { ...labelAt }, label));
  });
  return svg("svg", { width, height, "aria-hidden": "true" }, ...edges);
}

function svg(name: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}
