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

export interface Commands {
  "irlens.trust": { arguments: []; result: unknown };
  "irlens.showFunction": { arguments: [FunctionTarget]; result: unknown };
  "irlens.workspaceMetrics": { arguments: [{ format: "html"; uris?: string[] }]; result: string };
}
