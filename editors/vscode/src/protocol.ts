// What the irlens server adds to the Language Server Protocol.

import { NotificationType } from "vscode-languageclient/node";

/** The languages that need a compiler, and so need trust. */
export const COMPILED_LANGUAGES = ["rust", "c", "cpp"];

/** Why a document's latest build gave no numbers. */
export interface BuildProblem {
  uri: string;
  kind: "failed" | "timedOut" | "missing";
  /** A few words, as in the lens. */
  reason: string;
  message: string;
  /** Where the compiler's first error is. The line counts from 0. */
  location?: { uri: string; line?: number | null } | null;
}

/** What an open source file is measured for. */
export interface TargetStatus {
  uri: string;
  /** `wasm`, `native` or a triple. */
  target: string;
  origin: "setting" | "file" | "default" | "fallback" | "artifact";
  /** Known once there is a build. */
  triple: string | null;
  fallbackReason: string | null;
}

/** The keys of the status that the extension reads. */
export interface Status {
  /** Builds that are under way or due. */
  building: number;
  /** The URIs of open documents whose build is under way or due. */
  buildingUris: string[];
  /** The URIs of open documents whose numbers come from an older text. */
  stale: string[];
  /** The URIs of the documents that have a pinned baseline, open or not. */
  pinned: string[];
  problems: BuildProblem[];
  needsTrust: boolean;
  targets: TargetStatus[];
}

/** An older server, which `irlens.server.path` may name, sends only some of the keys. */
export const STATUS_NOTIFICATION = new NotificationType<Partial<Status>>("irlens/status");

export interface NamedFunction {
  uri: string;
  name: string;
  module?: number;
  index?: number;
  /** Tells apart functions of one name. */
  line?: number;
}

/** As the server names a function, which holds through edits. */
export interface KnownFunction extends NamedFunction {
  line: number;
  /** Which of the functions of that name it is. */
  namesake: { position: number };
}

export interface ViewOptions {
  /** A second target to show it on. */
  beside?: string;
  /** Without the summary and the tables. */
  listingOnly?: boolean;
  /** A Rust function's MIR, even if it has compiled code. */
  mir?: boolean;
  /** The extension's own: it asks `irlens.showChanges` for such a view. */
  changes?: boolean;
}

/** By name, as in a lens, or by a 0-based line in or below it. */
export type FunctionTarget = (NamedFunction | { uri: string; line: number }) & ViewOptions;

export interface Block {
  id: number;
  insts: number;
  calls: number;
  address_ops: number;
  phis: number;
  loop_depth: number;
  /** These three come with a run that still holds. */
  entered?: number;
  executed?: number;
  hot?: boolean;
  /** The line of the listing that holds its header; `lines` are the listing's from there on. */
  line: number;
  lines: string[];
}

export type EdgeKind = "jump" | "true" | "false" | "case" | "default" | "unwind";

export interface Edge {
  from: number;
  to: number;
  kind: EdgeKind;
  /** It leads to a loop's header. */
  back: boolean;
  /** Which cases of a switch take it. */
  label?: string;
}

export interface Graph {
  name: string;
  blocks: Block[];
  edges: Edge[];
}

export interface SourceLine {
  /** In the listing. */
  line: number;
  uri: string;
  sourceLine: number;
}

/** Its lines count from 0. */
export interface FunctionView {
  /** From the server, a temporary file with the text. `requestView` puts the listing's own URI in its place. */
  uri: string;
  text: string;
  /** One for each instance that has a listing, largest first. */
  graph: Graph[];
  sources: SourceLine[];
  /** An older server does not send this, and its views are not renewed. */
  function?: KnownFunction;
  /** It is from an older text. */
  stale?: boolean;
  /** It is from a partial build, and the full one is under way. */
  preview?: boolean;
}

/** The `sources` are those of `after`. */
export interface FunctionChanges extends Omit<FunctionView, "text" | "graph"> {
  before: string;
  after: string;
}

/** All are null for the program itself. */
export interface RunTarget {
  invoke: string | null;
  signature: string | null;
  parameters: number | null;
  /** The types of the parameters, as the source has them. */
  sourceSignature?: string;
  /** It is the function that the request named. */
  preselected?: boolean;
}

export interface RunRequest {
  uri: string;
  invoke?: string;
  args: string[];
}

/** Its texts hold names from the module and whatever the guest printed. */
export interface RunResult {
  run: { partial: boolean };
  message: string;
  table: string;
  output: string;
  warnings: string[];
}

/** A function as the report page knows it. Its line counts from 1. */
export interface PageFunction {
  name: string;
  line: number;
  /** The name is a binary's symbol, and not the one that the source has. */
  isSymbol: boolean;
  signature?: string;
  implementation?: string;
  module?: number;
  /** How many functions before it were alike in all of the above. */
  twin: number;
}

export interface Commands {
  "irlens.locateFunction": { arguments: [PageFunction & { uri: string }]; result: { line: number | null } | null };
  "irlens.sizePage": { arguments: [{ uri: string }]; result: string };
  "irlens.runTargets": { arguments: [{ uri: string; at?: FunctionTarget }]; result: RunTarget[] };
  "irlens.run": { arguments: [RunRequest]; result: RunResult };
  "irlens.loadProfile": { arguments: [{ profile: string; uri?: string }]; result: RunResult };
  "irlens.clearRuns": { arguments: []; result: unknown };
  "irlens.setTarget": { arguments: [{ uri: string; target: string }]; result: unknown };
  "irlens.instantiate": { arguments: [{ uri: string; entry: string }]; result: unknown };
  "irlens.trust": { arguments: []; result: unknown };
  "irlens.showFunction": { arguments: [FunctionTarget]; result: FunctionView };
  "irlens.showChanges": { arguments: [FunctionTarget]; result: FunctionChanges };
  "irlens.functionAt": { arguments: [{ uri: string; line: number }]; result: KnownFunction | null };
  "irlens.pinBaseline": { arguments: []; result: { uris: string[] } };
  "irlens.unpinBaseline": { arguments: []; result: { uris: string[] } };
  "irlens.workspaceMetrics": { arguments: [{ format: "html"; uris?: string[]; findings: boolean }]; result: string };
}
