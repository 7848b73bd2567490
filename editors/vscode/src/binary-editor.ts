// Opens a `.wasm` file as its report page.

import * as vscode from "vscode";

import { ReportPage, noticePage } from "./report-page";
import type { Server } from "./server";
import { watch } from "./watch";

export const BINARY_EDITOR = "irlens.binary";

export function registerBinaryEditor(server: Server): vscode.Disposable {
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => {
      if (uri.scheme !== "file") {
        panel.webview.html = noticePage("irlens measures only binaries that are files on disk.");
        return;
      }
      const page = new ReportPage(server, panel, uri);
      const watcher = watch(uri, () => void page.load());
      panel.onDidDispose(() => {
        watcher.dispose();
      });
    },
  };
  return vscode.window.registerCustomEditorProvider(BINARY_EDITOR, provider, {
    webviewOptions: { retainContextWhenHidden: true },
    supportsMultipleEditorsPerDocument: true,
  });
}
