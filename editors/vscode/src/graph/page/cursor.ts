// The row that has the focus, and the ways to move it. It is the graph's only stop for Tab.

import type { Drawing, Row } from "../drawing";

interface Place {
  block: number;
  row: number;
}

export class Cursor {
  #place: Place = { block: 0, row: 0 };
  /** Where edges were followed from. */
  readonly #trail: Place[] = [];

  /** It starts where `earlier` was, if this drawing has that row. */
  constructor(
    private readonly drawing: Drawing,
    private readonly blocks: readonly HTMLElement[],
    earlier?: Cursor,
  ) {
    if (earlier && this.#element(earlier.#place)) this.#place = earlier.#place;
    this.#element(this.#place)?.setAttribute("tabindex", "0");
  }

  get row(): Row | undefined {
    return this.drawing.boxes[this.#place.block]?.rows[this.#place.row];
  }

  focus(): void {
    this.#element(this.#place)?.focus({ preventScroll: true });
  }

  /** Returns whether the target is in a row. */
  moveToTarget(target: EventTarget | null): boolean {
    const row = target instanceof Element ? target.closest(".row") : null;
    if (!row?.parentElement) return false;
    this.#moveTo({ block: this.blocks.indexOf(row.parentElement), row: [...row.parentElement.children].indexOf(row) });
    return true;
  }

  /** Returns whether the key is one that moves it. */
  moveByKey(key: string): boolean {
    const place = this.#destination(key);
    if (!place) return false;
    this.#moveTo(place);
    this.#element(this.#place)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    return true;
  }

  #destination(key: string): Place | undefined {
    const { block, row } = this.#place;
    const lastRow = (id: number) => (this.drawing.boxes[id]?.rows.length ?? 0) - 1;
    switch (key) {
      case "ArrowDown":
        return row < lastRow(block) ? { block, row: row + 1 } : { block: block + 1, row: 0 };
      case "ArrowUp":
        return row > 0 ? { block, row: row - 1 } : { block: block - 1, row: lastRow(block - 1) };
      case "ArrowRight":
        return { block: block + 1, row: 0 };
      case "ArrowLeft":
        return { block: block - 1, row: 0 };
      case "Home":
        return { block: 0, row: 0 };
      case "End":
        return { block: this.blocks.length - 1, row: 0 };
      case "Backspace":
        return this.#trail.pop();
      default:
        return /^[1-9]$/.test(key) ? this.#follow(Number(key) - 1) : undefined;
    }
  }

  #follow(exit: number): Place | undefined {
    const arrow = this.drawing.arrows.filter(({ from }) => from === this.#place.block)[exit];
    if (arrow) this.#trail.push(this.#place);
    return arrow && { block: arrow.to, row: 0 };
  }

  #moveTo(place: Place): void {
    const element = this.#element(place);
    if (!element) return;
    this.#element(this.#place)?.setAttribute("tabindex", "-1");
    element.tabIndex = 0;
    this.#place = place;
    this.focus();
  }

  #element({ block, row }: Place): HTMLElement | undefined {
    return this.blocks[block]?.children[row] as HTMLElement | undefined;
  }
}
