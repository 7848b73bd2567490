// Notices changes to one file on disk.

import * as vscode from "vscode";

/** A linker writes its output in several steps. */
const SETTLE_MS = 250;

/** Watches the whole folder: a file's name may read as a glob, and a build may replace the file. */
export function watch(file: vscode.Uri, changed: () => void): vscode.Disposable {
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
