// Opens a `.wasm` file as its report page.

import * as vscode from "vscode";

import { ReportPage, noticePage } from "./report-page";
import type { Server } from "./server";

/** A linker writes its output in several steps. */
const SETTLE_MS = 250;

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
  return vscode.window.registerCustomEditorProvider("irlens.binary", provider, {
    webviewOptions: { retainContextWhenHidden: true },
    supportsMultipleEditorsPerDocument: true,
  });
}

/** Watches the whole folder: a file's name may read as a glob, and a build may replace the file. */
function watch(file: vscode.Uri, changed: () => void): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(vscode.Uri.joinPath(file, ".."), "*"),
  );
  let timer: NodeJS.Timeout | undefined;
  const notice = (uri: vscode.Uri) => {
    if (uri.fsPath !== file.fsPath) return;
    clearTimeout(timer);
    timer = setTimeout(changed, SETTLE_MS);
  };
  watcher.onDidChange(notice);
  watcher.onDidCreate(notice);
  watcher.onDidDelete(notice);
  return vscode.Disposable.from(watcher, { dispose: () => clearTimeout(timer) });
}
