// A browser that opens from disk the pages that the command line writes.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, afterEach, before, beforeEach } from "node:test";
import { pathToFileURL } from "node:url";

import type { Browser, Locator, Page } from "playwright-core";

import { PATIENCE_MS, environment, launchBrowser } from "./support";

export const SCREENS = {
  desktop: { width: 1400, height: 900 },
  "beside an editor": { width: 560, height: 800 },
  phone: { width: 360, height: 700 },
};

export let page: Page;
/** It lasts for the whole suite. */
export let folder: string;
let browser: Browser;
/** Errors, violations of the page's policy and requests for anything but the page. */
let complaints: string[];

export const names = (): Locator => page.locator("#table-body .name");
export const selectedName = (): Locator => page.locator("[aria-selected=true] .name");
export const crumbs = (): Locator => page.locator("#crumbs li");

/** Gives each test of the suite a new tab, and fails the test if its page complained. */
export function useBrowser(): void {
  before(async () => {
    folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "irlens-page-")));
    browser = await launchBrowser();
  });
  after(async () => {
    await browser.close();
    fs.rmSync(folder, { recursive: true });
  });
  beforeEach(async () => {
    complaints = [];
    page = await browser.newPage({ viewport: SCREENS.desktop });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "warning" || complaints.push(message.text()));
    page.on("request", (request) => request.url().endsWith("/page.html") || complaints.push(request.url()));
  });
  afterEach(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
}

export function irlens(project: string, args: string[], expectedStatus = 0): string {
  const { stdout, stderr, status } = spawnSync(environment("IRLENS_SERVER"), args, {
    cwd: project,
    env: { ...process.env, IRLENS_CACHE_DIR: path.join(folder, "cache") },
    maxBuffer: Infinity,
    encoding: "utf8",
  });
  assert.equal(status, expectedStatus, stderr);
  return stdout;
}

export async function show(html: string): Promise<void> {
  fs.writeFileSync(path.join(folder, "page.html"), html);
  await page.goto(pathToFileURL(path.join(folder, "page.html")).href);
}

export async function press(...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

interface FoundTile {
  name: string;
  isGroup: boolean;
  /** The rest of its tooltip. */
  text: string;
  x: number;
  y: number;
}

/** The treemap's tiles, as a pointer finds them that sweeps over it. */
export function tiles(): Promise<FoundTile[]> {
  return page.locator("#treemap").evaluate((canvas) => {
    const { left, top, right, bottom } = canvas.getBoundingClientRect();
    const found = new Map<string, FoundTile>();
    for (let y = top + 8; y < bottom; y += 16) {
      for (let x = left + 8; x < right; x += 40) {
        canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y }));
        const [title, ...lines] = document.querySelectorAll("#tooltip:not([hidden]) p");
        const [name, text] = [title?.textContent, lines.map((line) => line.textContent).join("\n")];
        if (name && !found.has(name)) found.set(name, { name, isGroup: title?.className === "group", text, x, y });
      }
    }
    return [...found.values()];
  });
}

export async function itemTileNames(): Promise<string[]> {
  return (await tiles()).flatMap(({ name, isGroup }) => (isGroup ? [] : [name])).sort();
}

export async function clickTile(name: string): Promise<void> {
  const all = await tiles();
  const tile = all.find((each) => each.name === name);
  assert.ok(tile, `no tile ${name} among ${all.map((each) => each.name).join(", ")}`);
  await page.mouse.click(tile.x, tile.y);
}

/** Nothing makes the page scroll sideways, and no number or name in the totals or the table is cut off. */
export async function expectNothingCutOff(): Promise<void> {
  const cut = await page.locator("html, #table, #totals > *, #table .number, #table .name").evaluateAll((elements) => {
    const isCut = (element: Element) => element.scrollWidth > element.clientWidth;
    return elements.filter(isCut).map((element) => element.id || element.textContent.slice(0, 60));
  });
  assert.deepEqual(cut, []);
}
