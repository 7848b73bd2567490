// What the page reads of the JSON report, and what it says to an editor that shows it.

type Metric = "blocks" | "insts" | "calls" | "address_ops" | "bytes";
type Counts = Record<Metric, number>;
type Totals = Counts & { functions: number };

interface JsonReport {
  files: JsonFile[];
  external?: JsonFunction[];
  totals_by_code: Record<string, Totals | undefined>;
}

interface JsonFile {
  path: string;
  uri?: string;
  code: string | null;
  build?: { compiler: string | null; target: string | null; optimization: string | null; fallback?: string } | null;
  errors: JsonMessage[];
  warnings?: JsonMessage[];
  functions: JsonFunction[];
}

interface JsonMessage {
  line?: number | null;
  function?: string;
  message: string;
}

/** An external body has only some of these. */
interface JsonFunction {
  name: string;
  /** Only an external body has it, and only for machine code. */
  code?: string;
  counts: Counts | null;
  signature?: string | null;
  module?: number;
  index?: number | null;
  line?: number | null;
  state?: string;
  reason?: string | null;
  standalone?: boolean;
  stale?: boolean;
  same_as?: string | null;
  inlined_into?: string[];
  instances?: { name: string; code?: string; counts: Counts }[];
}

interface Row {
  /** In the report, which settles ties. */
  position: number;
  item: JsonFunction;
  /** Null for an external body. */
  file: JsonFile | null;
  /** The kind of code among which it is shown. */
  code: string;
  hue: number;
  state: string;
  /** Whether its counts are part of the totals. */
  counted: boolean;
  searchText: string;
}

interface Sort {
  column: Metric | "name" | "location";
  descending: boolean;
}

/** What an editor keeps while it replaces the page with a newer one. */
interface Choices {
  metric: Metric;
  sort: Sort;
  code?: string;
  filter: string;
  state: string;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A file's heading, one function, or the `rest` that are too small to draw one by one. */
interface Tile extends Box {
  kind: "file" | "function" | "rest";
  label: string;
  size: number;
  rows: Row[];
}

type PageMessage =
  | { type: "refresh" }
  | { type: "open"; uri: string; name: string; module?: number; index?: number | null; line?: number | null };

/** Defined only in a VS Code webview. */
declare const acquireVsCodeApi:
  | (() => { postMessage(message: PageMessage): void; getState(): Choices | undefined; setState(state: Choices): void })
  | undefined;
