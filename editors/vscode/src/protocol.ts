// What the irlens server adds to the Language Server Protocol.

import { NotificationType } from "vscode-languageclient/node";

export interface Status {
  /** Builds that are under way or due. */
  building: number;
  /** The URIs of open documents whose numbers come from an older text. */
  stale: string[];
  needsTrust: boolean;
  missing: { reason: string; message: string }[];
}

export const STATUS_NOTIFICATION = new NotificationType<Status>("irlens/status");

export interface NamedFunction {
  uri: string;
  name: string;
  module?: number;
  index?: number;
}

/** By name, as in a lens, or by a 0-based line on or below its name. */
export type FunctionTarget = NamedFunction | { uri: string; line: number };

export interface Block {
  id: number;
  insts: number;
  calls: number;
  address_ops: number;
  phis: number;
  loop_depth: number;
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
  /** The temporary file that holds the listing. */
  uri: string;
  /** One for each instance that has a listing, largest first. */
  graph: Graph[];
  sources: SourceLine[];
}

export interface Commands {
  "irlens.trust": { arguments: []; result: unknown };
  "irlens.showFunction": { arguments: [FunctionTarget]; result: FunctionView };
  "irlens.pinBaseline": { arguments: []; result: { uris: string[] } };
  "irlens.unpinBaseline": { arguments: []; result: { uris: string[] } };
  "irlens.workspaceMetrics": { arguments: [{ format: "html"; uris?: string[] }]; result: string };
}
