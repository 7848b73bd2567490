// The commands of the palette, the lens and the status bar.

import * as vscode from "vscode";

import { Doctor } from "./doctor";
import { showError } from "./messages";
import type { FunctionTarget } from "./protocol";
import { ReportPage } from "./report-page";
import { RESTART, type Server, ServerDown } from "./server";
import { toggleLenses } from "./settings";
import { errorText } from "./text";

export function registerCommands(server: Server, log: vscode.LogOutputChannel): vscode.Disposable {
  const doctor = new Doctor();
  const register = vscode.commands.registerCommand;
  return vscode.Disposable.from(
    doctor,
    register("irlens.workspaceMetrics", workspaceMetrics(server)),
    register("irlens.showFunction", (target: FunctionTarget) => showFunction(server, target)),
    register("irlens.showFunctionAtCursor", async () => {
      const editor = vscode.window.activeTextEditor;
      if (editor)
        await showFunction(server, { uri: editor.document.uri.toString(), line: editor.selection.active.line });
    }),
    register("irlens.toggleLenses", toggleLenses),
    register("irlens.restart", () => server.restart()),
    register("irlens.doctor", () => doctor.run(server.program)),
    register("irlens.showLog", () => log.show(true)),
  );
}

/** There is one such page, which the command brings to the front and up to date. */
function workspaceMetrics(server: Server): () => void {
  let page: ReportPage | undefined;
  return () => {
    if (page) {
      page.panel.reveal();
      void page.load();
      return;
    }
    const panel = vscode.window.createWebviewPanel("irlens.workspace", "Workspace Metrics", vscode.ViewColumn.Active, {
      retainContextWhenHidden: true,
    });
    panel.onDidDispose(() => (page = undefined));
    page = new ReportPage(server, panel);
  };
}

async function showFunction(server: Server, target: FunctionTarget): Promise<void> {
  const wasDown = server.state.kind === "failed";
  try {
    await server.execute("irlens.showFunction", [target]);
  } catch (error) {
    if (!(error instanceof ServerDown)) showError(`irlens cannot show that function: ${errorText(error)}`);
    // A server that went down during this request has just had its message.
    else if (wasDown) showError(error.message, [RESTART]);
  }
}
