// What the page reads, as `data.rs` writes it, and what it says to an editor that shows it.

/** A position in `JsonPage.texts`. */
type TextId = number;
/** A position in `JsonPage.paths`. */
type PathId = number;
/** One for each column of the view. */
type Values = (number | null)[];
type ByteKind = "code" | "data" | "debug" | "other";
type Grouping = "crate" | "module" | "file" | "generic" | "cause" | "section" | "symbol";

interface JsonPage {
  views: JsonView[];
  texts: string[];
  paths: JsonPath[];
  vertices: JsonVertex[];
  errors: string[];
  warnings: string[];
}

interface JsonPath {
  path: string;
  uri?: string;
}

interface JsonPlace {
  path: PathId;
  line?: number;
}

interface JsonView {
  tab: string;
  title: string;
  noun: string;
  facts: string[];
  notices: string[];
  figures: { value: number; label: string }[];
  columns: Column[];
  totals: Values;
  unlisted: number;
  groupings: Grouping[];
  advice: Record<string, string | undefined>;
  start: { grouping: Grouping; sort: string; metric: string; lists_groups: boolean };
  items: JsonItem[];
}

interface Column {
  heading: string;
  noun: string;
  adds_up: boolean;
  is_minor: boolean;
}

interface JsonItem {
  name: TextId;
  values: Values;
  counted?: Values;
  kind?: ByteKind;
  state?: string;
  note?: string;
  remarks?: string[];
  source?: JsonPlace;
  binary?: PathId;
  module?: number;
  index?: number;
  signature?: TextId;
  implementation?: string;
  twin?: number;
  groups: Partial<Record<Grouping, TextId>>;
  instances?: { name: string; values: Values }[];
  findings?: JsonFinding[];
  vertex?: number;
  is_nameless?: boolean;
}

interface JsonFinding {
  summary: TextId;
  message: TextId;
  line?: number;
}

interface JsonVertex {
  name: TextId;
  root?: string;
  from?: { vertex: number; link: TextId; is_certain: boolean; place?: JsonPlace };
  retained_bytes: number;
}

/** A function, or a piece of a linked file. */
interface Item {
  json: JsonItem;
  /** In the view, which settles ties. */
  position: number;
  name: string;
  /** The name, with what tells it from its namesakes. */
  label: string;
  /** Of its source, or else of its binary. */
  path: string;
  values: Values;
  /** What it adds to the totals and to the treemap. A body that functions share counts for one of them. */
  counted: Values;
  searchText: string;
  parent?: Group;
  children?: undefined;
}

/** A crate, a module, a folder or the like. Its numbers are those of the items in it that pass the filters. */
interface Group {
  position: number;
  /** Whole, and unique among its siblings. */
  name: string;
  /** As short as its place in the tree allows. */
  label: string;
  values: Values;
  counted: Values;
  itemCount: number;
  /** Null for grey. */
  hue: number | null;
  parent?: Group;
  children: Entry[];
  /** The children that pass the filters. */
  shown: Entry[];
}

type Entry = Item | Group;

interface Sort {
  /** A column's heading, `name` or `location`. */
  column: string;
  descending: boolean;
}

/** What the reader has chosen in one view. It holds only names, so it also fits a newer page. */
interface Choices {
  /** The heading of the column that sizes the treemap. */
  metric: string;
  sort: Sort;
  grouping: Grouping;
  listsGroups: boolean;
  filter: string;
  state: string;
  hiddenKinds: ByteKind[];
  /** The names of the groups that were walked down. */
  zoom: string[];
  /** How many of the largest entries are passed over, after a zoom into the smaller ones. */
  skipped: number;
  /** The label of the selected item. */
  selected?: string;
}

/** What an editor keeps while it replaces the page with a newer one. */
interface SavedState {
  tab?: string;
  choices?: Record<string, Choices | undefined>;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Part {
  /** For the `rest`, the group that they are in. */
  entry: Entry;
  size: number;
  /** It stands for the entries that are too small to draw one by one, which follow the first `skipped`. */
  rest?: { count: number; skipped: number };
}

interface Tile extends Box, Part {
  depth: number;
  /** It is a group, and the tiles of its children lie on it. */
  isFrame: boolean;
}

/** See `PageMessage` in the VS Code extension. */
type PageMessage =
  | { type: "ready" | "refresh" | "findings" }
  | { type: "source"; uri: string; line: number; within?: PageFunction }
  | { type: "listing"; uri: string; name: string; module?: number; index?: number };

interface PageFunction {
  name: string;
  line: number;
  isSymbol: boolean;
  signature?: string;
  implementation?: string;
  module?: number;
  twin: number;
}

/** Why the numbers may not be current. An empty text says that they are. */
interface EditorStatus {
  type: "status";
  text: string;
  error?: string;
  /** Whether findings were asked for. Absent if this page cannot have any. */
  findings?: boolean;
}

/** Defined only in a VS Code webview. */
declare const acquireVsCodeApi:
  | (() => {
      postMessage(message: PageMessage): void;
      getState(): SavedState | undefined;
      setState(state: SavedState): void;
    })
  | undefined;
