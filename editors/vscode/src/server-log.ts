// Copies the server's standard error into the output channel, each line at its own level.

import * as readline from "node:readline";
import type { Readable } from "node:stream";
import type * as vscode from "vscode";

import { printableText } from "./text";

/** The channel adds a time of its own, so the server's is left out. */
const ENTRY = /^(?:\d\S* +)?(?<level>ERROR|WARN|INFO|DEBUG|TRACE) (?<message>.*)$/;

export function copyServerLog(input: Readable, channel: vscode.LogOutputChannel): void {
  // A line without a level continues the entry before it. Before any entry, it is the program's complaint.
  let level = "ERROR";
  readline.createInterface({ input, crlfDelay: Infinity }).on("line", (line) => {
    const entry = ENTRY.exec(line)?.groups;
    level = entry?.level ?? level;
    const message = printableText(entry?.message ?? line);
    if (level === "ERROR") channel.error(message);
    else if (level === "WARN") channel.warn(message);
    else if (level === "INFO") channel.info(message);
    // The channel hides its own lower levels by default, but `irlens.log.level` has asked for these lines.
    else channel.info(`${level} ${message}`);
  });
}
