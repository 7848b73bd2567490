// The entry point of the graph's page: shows what the extension sends, and connects the controls.

import type { Drawing, PageMessage, PageState, Point } from "../drawing";
import { Cursor } from "./cursor";
import { renderBlocks, renderEdges } from "./render";
import { Viewport, ZOOM_STEP } from "./viewport";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void };

function find<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page lacks #${id}`);
  return element;
}

const extension = acquireVsCodeApi();
const instanceChoice = find("instance", HTMLSelectElement);
const instructionsChoice = find("instructions", HTMLInputElement);
const name = find("name", HTMLElement);
const frame = find("viewport", HTMLElement);
const canvas = find("canvas", HTMLElement);
const viewport = new Viewport(frame, find("extent", HTMLElement), canvas, (scale) => {
  find("zoom-reset", HTMLElement).textContent = `${Math.ceil(scale * 100)}%`;
});
let cursor: Cursor | undefined;
/** Where the reader was in the last drawing. */
let last: { subject: string; scrolled: Point; cursor: Cursor } | undefined;

const ZOOM_CONTROLS = [
  { button: "zoom-in", keys: ["+", "="], run: () => viewport.zoomBy(ZOOM_STEP) },
  { button: "zoom-out", keys: ["-"], run: () => viewport.zoomBy(1 / ZOOM_STEP) },
  { button: "zoom-reset", keys: ["0"], run: () => viewport.zoomTo(1) },
  { button: "zoom-fit", keys: ["f", "F"], run: () => viewport.fit() },
];

function show({ instances, instance, withInstructions, subject, caveat, content }: PageState): void {
  if (last && cursor) last.scrolled = viewport.scrolled;
  instanceChoice.replaceChildren(...instances.map((text) => new Option(text)));
  instanceChoice.selectedIndex = instance;
  instanceChoice.hidden = instances.length === 1;
  name.hidden = instances.length > 1;
  name.textContent = name.title = instances[instance] ?? "";
  instructionsChoice.checked = withInstructions;

  find("caveat", HTMLElement).textContent = caveat;

  const isNotice = typeof content === "string";
  find("notice", HTMLElement).textContent = isNotice ? content : "";
  frame.hidden = find("keys", HTMLElement).hidden = isNotice;
  canvas.replaceChildren();
  cursor = isNotice ? undefined : showDrawing(content, subject);
  takeIdleFocus();
}

function showDrawing(drawing: Drawing, subject: string): Cursor {
  const blocks = renderBlocks(drawing);
  canvas.append(renderEdges(drawing), ...blocks);
  const entry = drawing.boxes[0];
  const earlier = last?.subject === subject ? last : undefined;
  if (earlier) viewport.resume(drawing.width, drawing.height, earlier.scrolled);
  else viewport.reset(drawing.width, drawing.height, entry ? entry.x + entry.width / 2 : 0);
  last = { subject, scrolled: viewport.scrolled, cursor: new Cursor(drawing, blocks, earlier?.cursor) };
  return last.cursor;
}

/** Never from a control or from another editor. */
function takeIdleFocus(): void {
  if (document.hasFocus() && document.activeElement === document.body) cursor?.focus();
}

function openRow(keepFocus: boolean): void {
  const row = cursor?.row;
  if (row?.leadsTo === "source") extension.postMessage({ type: "source", line: row.line, keepFocus });
  else if (row?.leadsTo === "listing" && !keepFocus) extension.postMessage({ type: "listing", line: row.line });
}

function pressKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const zoom = ZOOM_CONTROLS.find(({ keys }) => keys.includes(event.key));
  if (zoom) zoom.run();
  else if (event.key === "Enter" || event.key === " ") openRow(event.key === " ");
  else if (!cursor?.moveByKey(event.key)) return;
  event.preventDefault();
}

function choose(): void {
  const choice = { instance: instanceChoice.selectedIndex, withInstructions: instructionsChoice.checked };
  extension.postMessage({ type: "choose", ...choice });
}

for (const { button, run } of ZOOM_CONTROLS) find(button, HTMLElement).addEventListener("click", run);
find("listing", HTMLElement).addEventListener("click", () => extension.postMessage({ type: "listing" }));
instanceChoice.addEventListener("change", choose);
instructionsChoice.addEventListener("change", choose);
frame.addEventListener("keydown", pressKey);
frame.addEventListener("click", ({ target }) => {
  if (cursor?.moveToTarget(target)) openRow(false);
});
window.addEventListener("focus", takeIdleFocus);
window.addEventListener("message", ({ data }: MessageEvent<PageState>) => show(data));
extension.postMessage({ type: "ready" });
