// Opens a binary as its report page.

import * as vscode from "vscode";

import { ReportPage, noticePage, reportSource } from "./report-page";
import type { Server } from "./server";
import { watch } from "./watch";

/** The first opens the usual extensions. The second is offered for any file, since a program often has none. */
export const BINARY_EDITORS = ["irlens.binary", "irlens.anyBinary"];

export function registerBinaryEditor(server: Server): vscode.Disposable {
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => {
      if (uri.scheme !== "file") {
        panel.webview.html = noticePage("irlens measures only binaries that are files on disk.");
        return;
      }
      const page = new ReportPage(server, panel, reportSource(server, uri));
      const watcher = watch(uri, () => void page.load());
      panel.onDidDispose(() => {
        watcher.dispose();
      });
    },
  };
  const options = { webviewOptions: { retainContextWhenHidden: true }, supportsMultipleEditorsPerDocument: true };
  return vscode.Disposable.from(
    ...BINARY_EDITORS.map((id) => vscode.window.registerCustomEditorProvider(id, provider, options)),
  );
}
