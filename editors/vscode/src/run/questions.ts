// Asks what to run, and with which arguments.

import * as vscode from "vscode";

import type { RunRequest, RunTarget } from "../protocol";
import type { Server } from "../server";
import { counted, fileName, labelText, notificationText } from "../text";
import { splitWords } from "./words";

/** Nothing if the user backs out. */
export async function askForRun(
  server: Server,
  memory: vscode.Memento,
  file: vscode.Uri,
  targets: readonly RunTarget[],
): Promise<RunRequest | undefined> {
  const target = targets.length === 1 ? targets[0] : await pick(file, targets, await atCursor(server, file, targets));
  const args = target && (await askForArguments(memory, file, target));
  return args && { uri: file.toString(), invoke: target.invoke ?? undefined, args };
}

async function atCursor(server: Server, file: vscode.Uri, targets: readonly RunTarget[]) {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.toString() !== file.toString()) return undefined;
  const above = (await server.lensedFunctions(file)).filter(({ line }) => line <= editor.selection.active.line);
  const nearest = above.sort((one, other) => one.line - other.line).at(-1);
  if (!nearest || nearest.line >= editor.document.lineCount) return undefined;
  // A target goes by the name of its export, which may be another than the function's.
  const { text } = editor.document.lineAt(nearest.line);
  return (
    targets.find(({ invoke }) => invoke === nearest.name) ??
    targets.find(({ invoke }) => invoke !== null && text.includes(`(export "${invoke}")`))
  );
}

function pick(file: vscode.Uri, targets: readonly RunTarget[], preselected?: RunTarget) {
  const list = vscode.window.createQuickPick<vscode.QuickPickItem & { target: RunTarget }>();
  list.placeholder = `What to run in ${fileName(file.path)}`;
  list.items = targets.map((target) => ({
    target,
    label: target.invoke === null ? "$(play) The program" : `$(symbol-function) ${labelText(target.invoke)}`,
    description: labelText(target.signature ?? ""),
  }));
  if (preselected) list.activeItems = list.items.filter(({ target }) => target === preselected);
  return new Promise<RunTarget | undefined>((resolve) => {
    list.onDidAccept(() => resolve(list.selectedItems[0]?.target));
    list.onDidHide(() => resolve(undefined));
    list.show();
  }).finally(() => list.dispose());
}

async function askForArguments(
  memory: vscode.Memento,
  file: vscode.Uri,
  { invoke, signature, parameters }: RunTarget,
): Promise<string[] | undefined> {
  if (parameters === 0) return [];
  const key = JSON.stringify(["arguments", file.toString(), invoke]);
  const subject = invoke === null ? fileName(file.path) : `${invoke} ${signature ?? ""}`;
  const line = await vscode.window.showInputBox({
    // A prompt may hold links, as a notification does.
    prompt: notificationText(labelText(`Arguments of ${subject}`)),
    placeHolder:
      invoke === null ? "None, or words quoted as in a shell" : 'Such as 7, -1, 0xff, 2.5 or "i32x4 1 2 3 4"',
    value: memory.get(key, ""),
    ignoreFocusOut: true,
    validateInput: (text) => {
      const words = splitWords(text);
      if (typeof words === "string") return words;
      if (parameters === null || words.length <= parameters) return undefined;
      return `It takes ${counted(parameters, "argument")}.`;
    },
  });
  if (line === undefined) return undefined;
  await memory.update(key, line);
  const words = splitWords(line);
  return typeof words === "string" ? undefined : words;
}
