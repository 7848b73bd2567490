// Marks the instructions of the selected source lines, and the source lines of the selected instructions.

import * as vscode from "vscode";

import { LISTING_SCHEME, presentSources, viewOf } from "./listing";
import type { FunctionView, SourceLine } from "./protocol";

export function registerCounterparts(): vscode.Disposable {
  const colour = new vscode.ThemeColor("editor.selectionHighlightBackground");
  const mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour,
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.selectionHighlightForeground"),
  });
  return vscode.Disposable.from(
    mark,
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) draw(mark, "scroll");
    }),
    vscode.window.onDidChangeActiveTextEditor(() => draw(mark, "stay")),
    vscode.window.onDidChangeVisibleTextEditors(() => draw(mark, "stay")),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme !== LISTING_SCHEME) return;
      // A listing that is renewed must not scroll the source.
      draw(mark, vscode.window.activeTextEditor?.document.uri.scheme === LISTING_SCHEME ? "stay" : "scroll");
    }),
  );
}

function draw(mark: vscode.TextEditorDecorationType, outOfSight: "scroll" | "stay"): void {
  const active = vscode.window.activeTextEditor;
  for (const editor of vscode.window.visibleTextEditors) {
    const lines = active ? counterparts(active, editor) : [];
    const ranges = [...new Set(lines)].map((line) => new vscode.Range(line, 0, line, 0));
    editor.setDecorations(mark, ranges);
    const isInSight = ranges.some((range) => editor.visibleRanges.some((visible) => visible.contains(range)));
    if (ranges[0] && !isInSight && outOfSight === "scroll") {
      editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }
}

/** The lines of `other` that stand for what is selected in `active`. */
function counterparts(active: vscode.TextEditor, other: vscode.TextEditor): number[] {
  const activeView = viewOf(active.document.uri);
  if (activeView) {
    const selected = sourcesIn(other.document, activeView).filter(({ line }) => isSelected(active, line));
    return selected.map(({ sourceLine }) => sourceLine);
  }
  const view = viewOf(other.document.uri);
  if (!view) return [];
  // The rows of the tables above the code lead to the source too.
  const firstBlock = view.graph[0]?.blocks[0]?.line ?? 0;
  const code = sourcesIn(active.document, view).filter(({ line }) => line >= firstBlock);
  return code.filter(({ sourceLine }) => isSelected(active, sourceLine)).map(({ line }) => line);
}

/** The lines of a view that come from this document. */
function sourcesIn(document: vscode.TextDocument, view: FunctionView): SourceLine[] {
  const sources = presentSources(view);
  // The server may escape other characters than VS Code does.
  const spellings = [...new Set(sources.map(({ uri }) => uri))];
  const own = spellings.filter((uri) => vscode.Uri.parse(uri).toString() === document.uri.toString());
  return sources.filter(({ uri }) => own.includes(uri));
}

/** A selection of whole lines ends at the start of the next, which is no part of it. */
function isSelected({ selections }: vscode.TextEditor, line: number): boolean {
  return selections.some(({ start, end }) => {
    const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
    return start.line <= line && line <= last;
  });
}
