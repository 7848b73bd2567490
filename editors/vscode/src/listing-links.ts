// What leads out of a listing: to an instruction's source line, and to the graph.

import * as vscode from "vscode";

import { showSource } from "./jump";
import { LISTING_LANGUAGE, sourceOf, viewOf } from "./listing";

const NOTICE_MS = 3000;

export function registerListingLinks(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerDefinitionProvider(LISTING_LANGUAGE, { provideDefinition }),
    vscode.languages.registerCodeLensProvider(LISTING_LANGUAGE, { provideCodeLenses }),
    vscode.commands.registerCommand("irlens.goToSource", goToSource),
  );
}

/** Definitions, since document links would underline nearly every line. */
async function provideDefinition(listing: vscode.TextDocument, position: vscode.Position) {
  const view = viewOf(listing.uri);
  const source = view && sourceOf(view, position.line);
  if (!source) return [];
  const document = await vscode.workspace.openTextDocument(source.uri);
  const target = textRange(document.lineAt(Math.min(source.line, document.lineCount - 1)));
  const link: vscode.LocationLink = {
    originSelectionRange: textRange(listing.lineAt(position)),
    targetUri: source.uri,
    targetRange: target,
  };
  return [link];
}

function textRange({ range, firstNonWhitespaceCharacterIndex }: vscode.TextLine): vscode.Range {
  return range.with(range.start.translate(0, firstNonWhitespaceCharacterIndex));
}

/** One above each instance's first block. */
function provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  return (viewOf(uri)?.graph ?? []).map(({ blocks }, instance) => {
    const line = blocks[0]?.line ?? 0;
    return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
      title: "Show control-flow graph",
      command: "irlens.showInstanceGraph",
      arguments: [uri, instance],
    });
  });
}

/** Unlike Go to Definition, it leaves the listing in sight. */
async function goToSource(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const view = viewOf(editor.document.uri);
  const source = view && sourceOf(view, editor.selection.active.line);
  if (source) await showSource(source.uri, source.line, editor.viewColumn);
  else vscode.window.setStatusBarMessage("irlens: this line of the listing has no source line", NOTICE_MS);
}
