// Applies the server's edit to `irlens.toml` and saves the file, since only the file on disk counts.

import * as vscode from "vscode";
import type { ApplyWorkspaceEditResult } from "vscode-languageclient/node";

import { errorText, labelText } from "./text";

const NOTICE_MS = 5000;

/** The server edits one file, which it may ask to have created first. */
export async function applyAndSave(edit: vscode.WorkspaceEdit): Promise<ApplyWorkspaceEditResult> {
  const file = edit.entries()[0]?.[0];
  if (!file) return { applied: false };
  // The edit is for the text on disk, and saving would write the user's own changes too.
  if (vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && uri.toString() === file.toString())) {
    return { applied: false, failureReason: "it has unsaved changes. Save or revert them first." };
  }
  try {
    if (!(await vscode.workspace.applyEdit(edit))) return { applied: false };
    const document = await vscode.workspace.openTextDocument(file);
    // If this fails, VS Code says why, and the server says that the file is still to be saved.
    if (await document.save()) {
      const notice = `irlens changed ${vscode.workspace.asRelativePath(file)}`;
      vscode.window.setStatusBarMessage(labelText(notice), NOTICE_MS);
    }
    return { applied: true };
  } catch (error) {
    return { applied: false, failureReason: errorText(error) };
  }
}
