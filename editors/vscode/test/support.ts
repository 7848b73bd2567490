// What both suites need: the programs that `tests/vscode` names, a browser, and waiting.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { type Browser, type Locator, chromium } from "playwright-core";

/** Only a failing test waits this long, so it can be generous to a loaded machine. */
export const PATIENCE_MS = 120_000;
const POLL_MS = 100;

export function environment(name: "CHROMIUM" | "CODE_SERVER_ENTRY" | "IRLENS_SERVER" | "IRLENS_VSIX"): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set: run these tests through tests/vscode`);
  return value;
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: environment("CHROMIUM"), args: ["--disable-gpu"], timeout: PATIENCE_MS });
}

/** Repeats the check until it passes, and fails with its last error. */
export async function eventually<T>(check: () => Promise<T> | T): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(POLL_MS);
    }
  }
}

/** VS Code draws spaces as no-break spaces. */
export async function textsOf(locator: Locator): Promise<string[]> {
  return (await locator.allTextContents()).map((text) => text.replaceAll("\u00a0", " ").trim());
}

/** Waits until the elements have these texts, in this order. */
export function expectTexts(locator: Locator, expected: string[]): Promise<void> {
  return eventually(async () => assert.deepEqual(await textsOf(locator), expected));
}

/** Waits until the elements' texts, one to a line, match. */
export function expectMatch(locator: Locator, expected: RegExp): Promise<void> {
  return eventually(async () => assert.match((await textsOf(locator)).join("\n"), expected));
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
}

/** A module with one empty function that is exported under this name, of fewer than 100 bytes. */
export function binaryExporting(name: string): Uint8Array {
  const text = [...Buffer.from(name)];
  const section = (id: number, ...bytes: number[]) => [id, bytes.length, ...bytes];
  return Uint8Array.from([
    ...Buffer.from("\0asm\x01\0\0\0"),
    ...section(1, 1, 0x60, 0, 0),
    ...section(3, 1, 0),
    ...section(7, 1, text.length, ...text, 0, 0),
    ...section(10, 1, 2, 0, 0x0b),
  ]);
}
