// Reads and writes the settings. The server checks those that are its own.

import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const SERVER_PATH = "irlens.server.path";

export function allSettings(): unknown {
  return vscode.workspace.getConfiguration().get("irlens");
}

/** The program that the user has named in place of the bundled one. */
export function configuredProgram(): string | undefined {
  const value = vscode.workspace.getConfiguration().get(SERVER_PATH);
  if (typeof value !== "string" || value.trim() === "") return undefined;
  if (/^~[/\\]/.test(value)) return path.join(os.homedir(), value.slice(2));
  // Never relative to the workspace, which may be untrusted.
  return path.basename(value) === value ? value : path.resolve(os.homedir(), value);
}

/** The clang that the user has named, which comes before the one in `irlens.toml`. */
export function configuredClang(): string | undefined {
  const value = vscode.workspace.getConfiguration("irlens").get("clang.path");
  if (typeof value !== "string" || value === "") return undefined;
  // The server runs in the home folder, so a relative path starts there.
  return path.basename(value) === value ? value : path.resolve(os.homedir(), value);
}

export function lensesEnabled(): boolean {
  return vscode.workspace.getConfiguration("irlens").get("lens.enabled") !== false;
}

/** Writes to the workspace's settings only if they have a value, which would hide the user's. */
export async function toggleLenses(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("irlens");
  const inWorkspace = settings.inspect("lens.enabled")?.workspaceValue !== undefined;
  const target = inWorkspace ? vscode.ConfigurationTarget.Workspace : vscode.ConfigurationTarget.Global;
  await settings.update("lens.enabled", !lensesEnabled(), target);
}
