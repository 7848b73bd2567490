// What the server's status says of one file.

import * as vscode from "vscode";

import type { BuildProblem, Status, TargetStatus } from "./protocol";

export interface FileStatus {
  isBuilding: boolean;
  isStale: boolean;
  isPinned: boolean;
  problem: BuildProblem | undefined;
  target: TargetStatus | undefined;
}

export function statusOfFile(status: Status, file: vscode.Uri): FileStatus {
  // The server may escape other characters than VS Code does.
  const isFile = (uri: string): boolean => vscode.Uri.parse(uri).toString() === file.toString();
  return {
    isBuilding: status.buildingUris.some(isFile),
    isStale: status.stale.some(isFile),
    isPinned: status.pinned.some(isFile),
    problem: status.problems.find(({ uri }) => isFile(uri)),
    target: status.targets.find(({ uri }) => isFile(uri)),
  };
}
