// Notifications.

import * as vscode from "vscode";

import { notificationText } from "./text";

export const SHOW_LOG = { title: "Show Log", command: "irlens.showLog" };
export const MANAGE_TRUST = { title: "Manage Workspace Trust", command: "workbench.trust.manage" };

/** Returns at once, since a notification may stay unanswered for ever. Each button runs a command. */
export function showError(text: string, buttons: readonly vscode.Command[] = []): void {
  void vscode.window.showErrorMessage(notificationText(text), ...buttons).then(run);
}

export function showWarning(text: string, buttons: readonly vscode.Command[] = []): void {
  void vscode.window.showWarningMessage(notificationText(text), ...buttons).then(run);
}

export function showInformation(text: string, buttons: readonly vscode.Command[] = []): void {
  void vscode.window.showInformationMessage(notificationText(text), ...buttons).then(run);
}

function run(chosen: vscode.Command | undefined): void {
  if (chosen) void vscode.commands.executeCommand(chosen.command, ...((chosen.arguments ?? []) as unknown[]));
}
