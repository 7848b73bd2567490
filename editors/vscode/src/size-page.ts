// The command that links the project and shows the page of its size.

import * as vscode from "vscode";

import { MANAGE_TRUST, showError, showInformation } from "./messages";
import { COMPILED_LANGUAGES } from "./protocol";
import { PagePanels } from "./report-page";
import type { Server } from "./server";
import { fileName } from "./text";

export function showSize(server: Server): () => Promise<void> {
  const panels = new PagePanels(server, "irlens.size");
  return async () => {
    if (!vscode.workspace.isTrusted) {
      showError("irlens links a project only in a trusted workspace, since that runs its code.", [MANAGE_TRUST]);
      return;
    }
    const folder = await chooseFolder();
    if (!folder) return;
    panels.show(folder.toString(), `Size of ${fileName(folder.path)}`, {
      activity: "Linking",
      followsSource: true,
      mayReload: false,
      offersFindings: false,
      fetch: (token) => link(server, folder, token),
    });
  };
}

/** A workspace folder may hold many projects, so the active source file says which is meant. */
async function chooseFolder(): Promise<vscode.Uri | undefined> {
  const active = vscode.window.activeTextEditor?.document;
  const home = active && vscode.workspace.getWorkspaceFolder(active.uri);
  if (home && COMPILED_LANGUAGES.includes(active.languageId)) return projectAbove(active.uri, home.uri);
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) showInformation("Open the project's folder to see its size.");
  if (folders.length < 2) return folders[0]?.uri;
  return (home ?? (await vscode.window.showWorkspaceFolderPick({ placeHolder: "The project to link" })))?.uri;
}

/** The nearest folder with a manifest or with settings, so that all files of a project share one page. */
async function projectAbove(file: vscode.Uri, workspaceFolder: vscode.Uri): Promise<vscode.Uri> {
  let folder = vscode.Uri.joinPath(file, "..");
  while (folder.path.length > workspaceFolder.path.length) {
    const names = (await vscode.workspace.fs.readDirectory(folder)).map(([name]) => name);
    if (names.includes("Cargo.toml") || names.includes("irlens.toml")) return folder;
    folder = vscode.Uri.joinPath(folder, "..");
  }
  return workspaceFolder;
}

/** The user can cancel it in its notification, and the page does when it is closed. */
async function link(server: Server, folder: vscode.Uri, pageToken: vscode.CancellationToken): Promise<string> {
  const progress = { location: vscode.ProgressLocation.Notification, title: "Linking the project", cancellable: true };
  return vscode.window.withProgress(progress, async (_, userToken) => {
    const request = new vscode.CancellationTokenSource();
    for (const token of [pageToken, userToken]) token.onCancellationRequested(() => request.cancel());
    return server.execute("irlens.sizePage", [{ uri: folder.toString() }], request.token);
  });
}
