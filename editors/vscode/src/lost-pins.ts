// Says when a pinned baseline is lost. Pins live in the server, so a restart, a crash or a reload ends them.

import type * as vscode from "vscode";

import { showWarning } from "./messages";
import type { Server } from "./server";
import { counted } from "./text";

/** The number of pinned files is kept in the workspace's state, which outlasts a reload of the window. */
const PINNED_FILES = "pinnedFiles";

export function warnOfLostPins(server: Server, memory: vscode.Memento): vscode.Disposable {
  return server.onDidChangeState((state) => {
    const before = memory.get<number>(PINNED_FILES, 0);
    const now = state.kind === "running" ? state.status.pinned.length : 0;
    if (now === before) return;
    void memory.update(PINNED_FILES, now);
    if (state.kind === "running") return;
    showWarning(
      `The pinned baseline of ${counted(before, "file")} was lost when the irlens server ended. ` +
        "Lenses again show changes from the baseline that irlens.delta.base names.",
    );
  });
}
