// Places the function's view, which the server writes and then asks to have shown.

import * as vscode from "vscode";
import type { ShowDocumentParams, ShowDocumentResult } from "vscode-languageclient/node";

/** As a preview, so that the next view takes the place of this one. */
export async function showListing({ uri, takeFocus }: ShowDocumentParams): Promise<ShowDocumentResult> {
  const active = vscode.window.tabGroups.activeTabGroup.viewColumn;
  const earlier = vscode.window.visibleTextEditors.find(
    (editor) => editor.document.languageId === "irlens" && editor.viewColumn !== active,
  );
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
    viewColumn: earlier?.viewColumn ?? vscode.ViewColumn.Beside,
    preview: true,
    preserveFocus: !takeFocus,
  });
  return { success: true };
}
