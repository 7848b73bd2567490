// The report page as `irlens report --format html` writes it, opened from disk.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { pathToFileURL } from "node:url";

import type { Browser, Page } from "playwright-core";

import {
  PATIENCE_MS,
  environment,
  eventually,
  expectMatch,
  expectTexts,
  launchBrowser,
  textsOf,
  writeFiles,
} from "./support";

let browser: Browser;
let page: Page;
let folder: string;
/** Errors, violations of the page's policy and requests for anything but the page. */
let complaints: string[];

const names = () => page.locator("#table-body .name");
const selectedName = () => page.locator("[aria-selected=true] .name");

async function openReport(files: Record<string, string>, expectedStatus = 0): Promise<void> {
  writeFiles(path.join(folder, "project"), files);
  const { stdout, stderr, status } = spawnSync(environment("IRLENS_SERVER"), ["report", "--format", "html"], {
    cwd: path.join(folder, "project"),
    env: { ...process.env, IRLENS_CACHE_DIR: path.join(folder, "cache") },
    maxBuffer: Infinity,
  });
  assert.equal(status, expectedStatus, stderr.toString());
  fs.writeFileSync(path.join(folder, "report.html"), stdout);
  await page.goto(pathToFileURL(path.join(folder, "report.html")).href);
}

function watFunction(name: string, insts: number): string {
  return `(func $${JSON.stringify(name)} ${"(drop (i32.const 0))".repeat(insts)})\n`;
}

/** The names of the treemap's tiles, as a pointer finds them that sweeps over it. */
function tileNames(): Promise<string[]> {
  return page.locator("#treemap").evaluate((canvas) => {
    const { left, top, right, bottom } = canvas.getBoundingClientRect();
    const found = new Set<string>();
    for (let clientY = top + 30; clientY < bottom; clientY += 20) {
      for (let clientX = left + 2; clientX < right; clientX += 20) {
        canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
        const name = document.querySelector("#tooltip:not([hidden]) .name")?.textContent;
        if (name) found.add(name);
      }
    }
    return [...found].sort();
  });
}

describe("the report page", () => {
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  beforeEach(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "irlens-page-"));
    complaints = [];
    page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "warning" || complaints.push(message.text()));
    page.on("request", (request) => request.url().endsWith("/report.html") || complaints.push(request.url()));
  });

  afterEach(async () => {
    await page.close();
    fs.rmSync(folder, { recursive: true });
    assert.deepEqual(complaints, []);
  });

  it("keeps names and paths text", async () => {
    const hostile = [
      "</script><script>console.log(1)</script>",
      "<!--<script>",
      `"'&amp;`,
      "<img src=x>",
      "{{script}}",
      "__proto__",
    ];
    const file = `<img src=y>"'&lt;.wat`;
    const functions = [...hostile, "right\u202eleft"].map((name, position) => watFunction(name, 20 - position));
    const escaped = functions.join("").replace("\u202e", "\\u{202e}");
    await openReport({ [file]: `(module ${escaped} (func $"<b>broken</b>" call $"<i>absent</i>"))` }, 2);

    const shown = [...hostile, "right\\u{202e}left"];
    await expectTexts(names(), [...shown, "<b>broken</b>"]);
    await expectTexts(page.locator("h1"), [file]);
    await expectMatch(page.locator("#problems li"), /in <b>broken<\/b>: .*<i>absent<\/i>/);
    assert.deepEqual(await tileNames(), shown.toSorted());
    await names().first().click();
    await expectTexts(page.locator("#details .name"), shown.slice(0, 1));
    assert.equal(await page.locator("img, b, i").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  });

  it("lists what is outside the totals, but leaves it off the treemap", async () => {
    const source = `static int helper(int x) { return x * x + 7; }
      int kept(int x) { return helper(x) ^ 3; }`;
    await openReport({ "inline.c": source, "broken.wat": "(module (func $broken i32.add))" }, 2);
    await expectTexts(names(), ["kept", "helper", "broken"]);
    await expectTexts(page.locator(".note"), ["standalone, inlined", "failed"]);
    await expectMatch(page.locator("#subtitle"), /^1 function, and 2 outside the totals · clang/);
    const counts = (row: number) => textsOf(page.locator("#table-body [role=row]").nth(row).locator(".number"));
    assert.deepEqual(await textsOf(page.locator("#totals strong")), await counts(0));
    assert.deepEqual(await counts(2), ["–", "–", "–", "–", "–"]);
    assert.deepEqual(await tileNames(), ["kept"]);

    await page.getByLabel("Filter by state").selectOption("inlined");
    await expectTexts(names(), ["helper"]);
    await names().click();
    await expectMatch(page.locator("#details"), /inlined into kept · not part of the totals/);
  });

  it("works by keyboard alone", async () => {
    await openReport({
      "a.wat": `(module ${watFunction("large", 30)} ${watFunction("small", 5)})`,
      "b.wat": `(module ${watFunction("middle", 15)})`,
    });
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("/", "Tab", "ArrowRight");
    await expectTexts(selectedName(), ["large"]);
    await press("ArrowRight");
    await expectTexts(selectedName(), ["small"]);
    await press("z");
    await expectTexts(names(), ["large", "small"]);
    await press("Escape", "Tab", "Home", "ArrowDown");
    await expectTexts(selectedName(), ["middle"]);
    await press("Tab", "Enter", "Enter");
    await expectTexts(names(), ["small", "middle", "large"]);
    await expectTexts(page.locator("[aria-sort=descending]"), ["function"]);
    await press("/", "A", ".", "Space", "l", "a", "ArrowDown");
    await expectTexts(names(), ["large"]);
    await expectTexts(selectedName(), ["large"]);
    await expectTexts(page.locator("#matches"), ["1 of 3 · 30 insts (60.0%)"]);
  });

  it("follows the system's theme, and the editor's before that", async () => {
    await openReport({ "a.wat": `(module ${watFunction("only", 1)})` });
    const expectTheme = (expected: string) =>
      eventually(async () => {
        const reds = await page
          .locator("#treemap")
          .evaluate((canvas: HTMLCanvasElement) => [
            Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)),
            canvas.getContext("2d")?.getImageData(600, 5, 1, 1).data[0],
          ]);
        assert.deepEqual(
          reds.map((red = 0) => (red > 128 ? "light" : "dark")),
          [expected, expected],
        );
      });
    await expectTheme("light");
    await page.emulateMedia({ colorScheme: "dark" });
    await expectTheme("dark");
    await page.evaluate(() => document.body.classList.add("vscode-light"));
    await expectTheme("light");
  });

  it("draws only what is in sight of 20,000 functions", async () => {
    const functions = Array.from({ length: 20_000 }, (_, index) =>
      watFunction(`f${index}`, index === 12_345 ? 200 : 1),
    );
    await openReport({ "many.wat": `(module ${functions.join("")})` });
    await expectTexts(names().first(), ["f12345"]);
    await page.getByRole("grid").press("End");
    await expectTexts(selectedName(), ["f19999"]);
    assert.ok((await page.locator("*").count()) < 1000);

    await page.locator("#treemap").click();
    await expectTexts(page.locator("#scope"), ["← 19,999 smaller functions"]);
    await page.locator("#scope").click();
    await page.getByRole("searchbox").fill("f1234");
    await expectMatch(page.locator("#matches"), /^11 of 20,000 · 210 insts/);
  });

  it("shows one kind of code at a time", async () => {
    await openReport({
      "a.wat": watFunction("in_wasm", 3),
      "arm/irlens.toml": 'target = "aarch64-linux-gnu"',
      "arm/b.c": "void on_arm(void) {}",
    });
    await expectTexts(names(), ["in_wasm"]);
    await expectTexts(page.locator("#totals [aria-pressed=true] strong"), ["3"]);
    await page.locator("#code").selectOption("aarch64");
    await expectTexts(names(), ["on_arm"]);
    await expectTexts(page.locator("#totals [aria-pressed=true] strong"), ["1"]);
    await expectMatch(page.locator("#subtitle"), /^1 function · aarch64 · clang/);
  });

  it("says so when there is nothing to show", async () => {
    await openReport({ "empty.wat": "(module)" });
    await expectTexts(page.locator(".empty:visible"), ["No code that counts towards the totals.", "No functions."]);
  });
});
