// Asks what to run, and with which arguments.

import * as vscode from "vscode";

import type { RunRequest, RunTarget } from "../protocol";
import { counted, fileName, labelText, notificationText } from "../text";
import { splitWords } from "./words";

/** Nothing if the user backs out. */
export async function askForRun(
  memory: vscode.Memento,
  file: vscode.Uri,
  targets: readonly RunTarget[],
): Promise<RunRequest | undefined> {
  const target = targets.length === 1 ? targets[0] : await pick(file, targets);
  const args = target && (await askForArguments(memory, file, target));
  return args && { uri: file.toString(), invoke: target.invoke ?? undefined, args };
}

/** The name of an overload ends with its signature already. */
function signatureOf({ invoke, signature, sourceSignature }: RunTarget): string {
  if (sourceSignature === undefined) return signature ?? "";
  return invoke?.endsWith(sourceSignature) ? "" : sourceSignature;
}

function pick(file: vscode.Uri, targets: readonly RunTarget[]) {
  const list = vscode.window.createQuickPick<vscode.QuickPickItem & { target: RunTarget }>();
  list.placeholder = `What to run in ${fileName(file.path)}`;
  list.items = targets.map((target) => ({
    target,
    label: target.invoke === null ? "$(play) The program" : `$(symbol-function) ${labelText(target.invoke)}`,
    description: labelText(signatureOf(target)),
  }));
  const preselected = list.items.find(({ target }) => target.preselected);
  if (preselected) list.activeItems = [preselected];
  return new Promise<RunTarget | undefined>((resolve) => {
    list.onDidAccept(() => resolve(list.selectedItems[0]?.target));
    list.onDidHide(() => resolve(undefined));
    list.show();
  }).finally(() => list.dispose());
}

async function askForArguments(
  memory: vscode.Memento,
  file: vscode.Uri,
  target: RunTarget,
): Promise<string[] | undefined> {
  const { invoke, parameters } = target;
  if (parameters === 0) return [];
  const key = JSON.stringify(["arguments", file.toString(), invoke]);
  const subject = invoke === null ? fileName(file.path) : `${invoke} ${signatureOf(target)}`;
  // A prompt may hold links, as a notification does.
  const prompt = notificationText(labelText(`Arguments of ${subject}`));
  const line = await vscode.window.showInputBox({
    prompt,
    placeHolder:
      invoke === null ? "None, or words quoted as in a shell" : 'Such as 7, -1, 0xff, 2.5 or "i32x4 1 2 3 4"',
    value: memory.get(key, ""),
    ignoreFocusOut: true,
    validateInput: (text) => {
      const words = splitWords(text);
      if (typeof words === "string") return words;
      if (parameters === null || words.length === parameters) return undefined;
      return `${prompt}: it takes ${counted(parameters, "argument")}.`;
    },
  });
  if (line === undefined) return undefined;
  await memory.update(key, line);
  const words = splitWords(line);
  return typeof words === "string" ? undefined : words;
}
