// What the extension and the graph's page say to each other. Lengths are in pixels before any zoom.

import type { EdgeKind } from "../protocol";

/** The page's style sheet sets its text to fit these. */
export const ROW_HEIGHT = 17;
export const CHARACTER_WIDTH = 7.3;

export interface Point {
  x: number;
  y: number;
}

export interface Row {
  text: string;
  /** The line of the listing that it stands for. */
  line: number;
  leadsTo?: "source" | "listing";
}

/** A block. Its first row has the name and the counts. */
export interface Box {
  rows: Row[];
  inLoop: boolean;
  /** After a run, whose counts are then its second row. */
  heat?: "hot" | "ran" | "never-ran";
  width: number;
  height: number;
}

export interface Arrow {
  from: number;
  to: number;
  kind: EdgeKind;
  back: boolean;
  label: string;
}

export interface Course {
  /** SVG path data. */
  path: string;
  labelAt: Point;
}

export interface Sketch {
  boxes: Box[];
  arrows: Arrow[];
}

/** A sketch that is laid out. A box's point is its top left corner. */
export interface Drawing {
  width: number;
  height: number;
  boxes: (Box & Point)[];
  arrows: (Arrow & Course)[];
}

export interface Choice {
  instance: number;
  withInstructions: boolean;
}

export interface PageState extends Choice {
  instances: string[];
  /** What is drawn. While that stays the same, a new drawing keeps the zoom and the place of the last. */
  subject: string;
  /** What the reader must know of the graph's age or of the executed counts, if anything. */
  caveat: string;
  /** Text stands in for a drawing that is not ready, or cannot be made. */
  content: Drawing | string;
}

export type PageMessage =
  | { type: "ready" }
  | ({ type: "choose" } & Choice)
  | { type: "source"; line: number; keepFocus: boolean }
  | { type: "listing"; line?: number };
