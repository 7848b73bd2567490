// Pans and zooms the drawing. Panning is scrolling, so that scroll bars and the focus work as usual.

import type { Point } from "../drawing";

export const ZOOM_STEP = 1.25;
const MAX_SCALE = 3;
const MIN_SCALE = 0.1;
/** Text that is smaller than this cannot be read. */
const MIN_FIRST_SCALE = 0.7;
/** A pointer that moves less has clicked. */
const DRAG_DISTANCE = 4;
const WHEEL_PIXELS_PER_STEP = 60;

export class Viewport {
  #scale = 1;
  #size = { width: 1, height: 1 };

  /** A transform leaves an element's room as it was, so `extent` takes the room of the scaled `canvas`. */
  constructor(
    private readonly frame: HTMLElement,
    private readonly extent: HTMLElement,
    private readonly canvas: HTMLElement,
    private readonly onZoom: (scale: number) => void,
  ) {
    frame.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  get scrolled(): Point {
    return { x: this.frame.scrollLeft, y: this.frame.scrollTop };
  }

  /** Takes a new drawing at the zoom of the last. */
  resume(width: number, height: number, scrolled: Point): void {
    this.#resize(width, height);
    this.zoomTo(this.#scale);
    this.frame.scrollTo(scrolled.x, scrolled.y);
  }

  /** Starts at the top, with `middle` in the middle. */
  reset(width: number, height: number, middle: number): void {
    this.#resize(width, height);
    this.zoomTo(Math.max(MIN_FIRST_SCALE, Math.min(1, this.frame.clientWidth / width)));
    this.frame.scrollTo(middle * this.#scale - this.frame.clientWidth / 2, 0);
  }

  fit(): void {
    this.zoomTo(this.#fittingScale());
  }

  zoomBy(factor: number, fixed?: Point): void {
    this.zoomTo(this.#scale * factor, fixed);
  }

  /** What is at the point `fixed` of the window stays there. */
  zoomTo(wanted: number, fixed = this.#centre()): void {
    const scale = Math.min(MAX_SCALE, Math.max(wanted, Math.min(MIN_SCALE, this.#fittingScale())));
    const before = this.extent.getBoundingClientRect();
    this.canvas.style.transform = `scale(${scale})`;
    this.extent.style.width = `${Math.floor(this.#size.width * scale)}px`;
    this.extent.style.height = `${Math.floor(this.#size.height * scale)}px`;
    const after = this.extent.getBoundingClientRect();
    const growth = scale / this.#scale;
    this.frame.scrollBy(
      after.x + (fixed.x - before.x) * growth - fixed.x,
      after.y + (fixed.y - before.y) * growth - fixed.y,
    );
    this.#scale = scale;
    this.onZoom(scale);
  }

  #resize(width: number, height: number): void {
    this.#size = { width, height };
    this.canvas.style.width = `${width}px`;
  }

  /** A panel that is hidden has no size, and a scale of 0 could not be left. */
  #fittingScale(): number {
    return Math.min(1, this.frame.clientWidth / this.#size.width, this.frame.clientHeight / this.#size.height) || 1;
  }

  #centre(): Point {
    const { x, y, width, height } = this.frame.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  }

  /** A pinch arrives as a wheel with Ctrl, too. */
  #turnWheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(ZOOM_STEP ** (-event.deltaY / WHEEL_PIXELS_PER_STEP), event);
  }

  #drag(start: PointerEvent): void {
    const { frame } = this;
    const isOnScrollBar =
      start.target === frame && (start.offsetX >= frame.clientWidth || start.offsetY >= frame.clientHeight);
    if (start.button !== 0 || start.pointerType === "touch" || isOnScrollBar) return;
    const { scrollLeft, scrollTop } = frame;
    const dragging = new AbortController();
    const move = ({ x, y, buttons, pointerId }: PointerEvent) => {
      // The button may have been released outside the page.
      if (buttons === 0) dragging.abort();
      if (dragging.signal.aborted) return;
      // Once the frame has the pointer, the click at the end no longer goes to a row.
      if (Math.hypot(x - start.x, y - start.y) > DRAG_DISTANCE) frame.setPointerCapture(pointerId);
      if (frame.hasPointerCapture(pointerId)) frame.scrollTo(scrollLeft + start.x - x, scrollTop + start.y - y);
    };
    frame.addEventListener("pointermove", move, { signal: dragging.signal });
    frame.addEventListener("pointerup", () => dragging.abort(), { signal: dragging.signal });
  }
}
