// The report page as `irlens report --format html` writes it, opened from disk.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";

import {
  SCREENS,
  clickTile,
  crumbs,
  expectNothingCutOff,
  folder,
  irlens,
  itemTileNames,
  names,
  page,
  press,
  selectedName,
  show,
  tiles,
  useBrowser,
} from "./page";
import { binaryExporting, eventually, expectMatch, expectTexts, textsOf, writeFiles } from "./support";

/** Returns the project's folder. */
async function openReport(files: Record<string, string>, options: string[] = [], expectedStatus = 0): Promise<string> {
  const project = fs.mkdtempSync(path.join(folder, "project-"));
  writeFiles(project, files);
  await show(irlens(project, ["report", "--format", "html", ...options], expectedStatus));
  return project;
}

function watFunction(name: string, insts: number): string {
  return `(func $${JSON.stringify(name)} ${"(drop (i32.const 0))".repeat(insts)})\n`;
}

function watModule(instsByName: Record<string, number>): string {
  return `(module ${Object.entries(instsByName)
    .map(([name, insts]) => watFunction(name, insts))
    .join("")})`;
}

const CRATES = {
  "a.wat": watModule({ "app::io::read": 40, "app::io::write": 20, "app::main": 10, "core::fmt::pad": 25, start: 5 }),
};

describe("the report page", () => {
  useBrowser();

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
    await openReport({ [file]: `(module ${escaped} (func $"<b>broken</b>" call $"<i>absent</i>"))` }, [], 2);

    const shown = [...hostile, "right\\u{202e}left"];
    await expectTexts(names(), [...shown, "<b>broken</b>"]);
    await expectTexts(page.locator("h1"), [file]);
    await expectMatch(page.locator("#problems li"), /`<b>broken<\/b>`: .*<i>absent<\/i>/);
    assert.deepEqual(await itemTileNames(), shown.toSorted());
    await names().first().click();
    await expectTexts(page.locator("#details .name"), shown.slice(0, 1));
    assert.equal(await page.locator("img, b, i").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  });

  it("lists what is outside the totals, but leaves it off the treemap", async () => {
    const source = `static int helper(int x) { return x * x + 7; }
      int kept(int x) { return helper(x) ^ 3; }`;
    await openReport({ "inline.c": source, "broken.wat": "(module (func $broken i32.add))" }, [], 2);
    await expectTexts(names(), ["kept", "helper", "broken"]);
    await expectTexts(page.locator(".note"), ["inlined into kept, standalone", "failed"]);
    await expectMatch(page.locator("#notices"), /^The totals lack 1 function: see the errors\.$/);
    await expectMatch(page.locator("#subtitle"), /^1 function, and 2 outside the totals · clang/);
    const counts = (row: number) => textsOf(page.locator("#table-body [role=row]").nth(row).locator(".number"));
    assert.deepEqual(await textsOf(page.locator("#totals strong")), await counts(0));
    assert.deepEqual(await counts(2), ["–", "–", "–", "–", "–"]);
    assert.deepEqual(await itemTileNames(), ["kept"]);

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
    await press("/", "Tab", "Tab", "Tab", "ArrowRight");
    await expectTexts(selectedName(), ["large"]);
    await press("ArrowRight");
    await expectTexts(selectedName(), ["small"]);
    await press("z");
    await expectTexts(names(), ["large", "small"]);
    await expectTexts(crumbs(), ["2 files", "a.wat"]);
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
        const brightness = await page
          .locator("#treemap")
          .evaluate((canvas: HTMLCanvasElement) => [
            Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)),
            canvas.getContext("2d")?.getImageData(600, 5, 1, 1).data[1],
          ]);
        assert.deepEqual(
          brightness.map((channel = 0) => (channel > 128 ? "light" : "dark")),
          [expected, expected],
        );
      });
    await expectTheme("light");
    await page.emulateMedia({ colorScheme: "dark" });
    await expectTheme("dark");
    await page.evaluate(() => document.body.classList.add("vscode-light"));
    await expectTheme("light");
  });

  it("draws only what is in sight of 50,000 functions", async () => {
    const functions = Array.from({ length: 50_000 }, (_, index) =>
      watFunction(`f${index}`, index === 12_345 ? 200 : 1),
    );
    await openReport({ "many.wat": `(module ${functions.join("")})` });
    await expectTexts(names().first(), ["f12345"]);
    await page.getByRole("grid").press("End");
    await expectTexts(selectedName(), ["f49999"]);
    assert.ok((await page.locator("*").count()) < 1000);

    await page.locator("#treemap").click();
    await expectTexts(crumbs(), ["many.wat", "49,999 smaller"]);
    await crumbs().getByRole("button").click();
    await page.getByRole("searchbox").fill("f1234");
    await expectMatch(page.locator("#matches"), /^11 of 50,000 · 210 insts/);
  });

  it("shows one kind of code at a time", async () => {
    await openReport({
      "a.wat": watFunction("in_wasm", 3),
      "arm/irlens.toml": 'target = "aarch64-linux-gnu"',
      "arm/b.c": "void on_arm(void) {}",
    });
    await expectTexts(names(), ["in_wasm"]);
    await expectTexts(page.locator("#totals [aria-pressed=true] strong"), ["3"]);
    await page.getByRole("button", { name: "Functions in aarch64" }).click();
    await expectTexts(names(), ["on_arm"]);
    await expectTexts(page.locator("#totals [aria-pressed=true] strong"), ["1"]);
    await expectMatch(page.locator("#subtitle"), /^1 function · aarch64 · clang/);
  });

  it("walks down by crate and by module, and back up", async () => {
    await openReport(CRATES, ["--group-by", "module"]);
    await expectTexts(names(), ["app", "core::fmt", "a.wat"]);
    await clickTile("app");
    await expectTexts(names(), ["io", "app::main"]);
    await names().first().click();
    await expectTexts(crumbs(), ["a.wat", "app", "io"]);
    await expectTexts(names(), ["app::io::read", "app::io::write"]);
    await expectTexts(page.locator("#matches"), ["2 of 5 · 60 insts (60.0%)"]);
    await page.getByRole("searchbox").fill("pad");
    await expectTexts(page.locator("#table-empty"), ["None in this group. Zoom out to see 1 elsewhere."]);
    await crumbs().getByRole("button", { name: "a.wat" }).click();
    await expectTexts(names(), ["core::fmt::pad"]);

    await page.getByRole("searchbox").fill("");
    await page.getByLabel("Grouping").selectOption("crate");
    await expectTexts(names(), ["app", "core", "[no crate]"]);
    await page.getByRole("button", { name: "List groups" }).click();
    assert.equal(await names().count(), 5);
  });

  it("shows the totals of the whole when options leave a part", async () => {
    const cases = [
      [["--top", "2"], ["app::io::read", "core::fmt::pad"], "2 of 5 · 65 insts (65.0%)"],
      [["--filter", "io::"], ["app::io::read", "app::io::write"], "2 of 5 · 60 insts (60.0%)"],
      [["--top", "1", "--group-by", "module"], ["app::io::read", "app::io::write"], "2 of 5 · 60 insts (60.0%)"],
    ] as const;
    for (const [options, listed, matches] of cases) {
      await openReport(CRATES, [...options]);
      await expectTexts(names(), [...listed]);
      await expectTexts(page.locator("#totals [aria-pressed=true] strong"), ["100"]);
      await expectTexts(page.locator("#matches"), [matches]);
      await expectMatch(page.locator("#notices"), new RegExp(`^Because of ${options[0]} .* lists 2 of 5 functions`));
    }
  });

  it("starts in the order of --sort", async () => {
    const files = { "a.wat": `(module ${watFunction("long", 9)} (func $caller (export "f") call $long))` };
    await openReport(files, ["--sort", "calls"]);
    await expectTexts(names(), ["caller", "long"]);
    assert.deepEqual(await itemTileNames(), ["caller"]);
    await openReport(files, ["--sort", "retained"]);
    await expectTexts(names(), ["caller", "long"]);
    await expectTexts(page.locator("[aria-sort=descending]"), ["retained"]);
  });

  it("draws a shared body once, and tells namesakes apart", async () => {
    const library = `use std::fmt;
      pub struct P(u32, u32);
      impl fmt::Display for P { #[inline(never)] fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { fmt::Display::fmt(&self.0, f) } }
      impl fmt::Debug for P { #[inline(never)] fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "{}!", self.1) } }
      #[inline(never)] pub fn first(a: u32) -> u32 { a * a + 77 }
      #[inline(never)] pub fn second(a: u32) -> u32 { a * a + 77 }`;
    await openReport({ "lib.rs": library }, ["--target", "native"]);
    assert.deepEqual((await textsOf(names())).sort(), [
      "P::fmt · fmt::Debug for P",
      "P::fmt · fmt::Display for P",
      "first",
      "second",
    ]);
    await expectMatch(page.locator(".note"), /^shares its code with (first|second)$/);
    const drawn = (await tiles()).filter(({ isGroup }) => !isGroup);
    assert.equal(drawn.length, 3);
    const sum = drawn.reduce((insts, { text }) => insts + Number(/(\d+) inst/.exec(text)?.[1]), 0);
    await expectTexts(page.locator("#totals [aria-pressed=true] strong"), [String(sum)]);
  });

  it("sorts and searches findings", async () => {
    const library = `#[inline(never)] pub fn checked(cells: &[u32], at: usize) -> u32 {
        cells[at]
      }
      #[inline(never)] pub fn boxed(value: u32) -> Box<u32> { Box::new(value) }
      #[inline(never)] pub fn plain(a: u32, b: u32) -> u32 { (0..30).fold(a, |x, _| x.rotate_left(b) ^ (x >> 3)) }`;
    const project = await openReport({ "lib.rs": library }, ["--findings", "--target", "native"]);
    await expectTexts(names().first(), ["plain"]);
    await page.locator("#totals").getByRole("button", { name: "1 bounds checks" }).click();
    await expectTexts(names().first(), ["checked"]);
    assert.deepEqual(await itemTileNames(), ["checked"]);
    await names().first().click();
    await expectMatch(page.locator(".findings li"), /^1 bounds check\s*lib\.rs:2/);
    await page.getByRole("searchbox").fill("allocation");
    await expectTexts(names(), ["boxed"]);
    await page.setViewportSize(SCREENS.phone);
    await eventually(expectNothingCutOff);

    await show(irlens(project, ["report", "--format", "html", "--target", "native", "--with", "allocation"]));
    await expectTexts(names(), ["boxed"]);
    await expectMatch(page.locator("#notices"), /^Because of --with allocation, this page lists 1 of 3 functions/);
  });

  it("labels numbers that are matched by name or approximate", async () => {
    const project = await openReport({
      "net.c": "#include <netdb.h>\nint port(struct servent *s) { return s->s_port; }",
    });
    await expectTexts(page.locator(".note"), ["approximate"]);
    await expectMatch(page.locator("#notices"), /headers/);

    writeFiles(project, { "app.wasm": binaryExporting("port") });
    await show(irlens(project, ["report", "--format", "html", "net.c", "app.wasm"]));
    await expectTexts(page.locator(".note"), ["by name"]);
    await expectTexts(page.locator("#subtitle"), ["1 function · from app.wasm, matched by name"]);
  });

  for (const [screen, size] of Object.entries(SCREENS)) {
    it(`keeps long names apart and large numbers whole: ${screen}`, async () => {
      const long = (kind: string, method: string) =>
        `<alloc::collections::btree::Node<my_crate::syntax::${kind}, my_crate::syntax::Span> as core::ops::Drop>::${method}::inner_helper_with_a_long_name`;
      const functions = ["Expr", "Item", "Stmt"].flatMap((kind) => [long(kind, "drop"), long(kind, "free")]);
      const project = fs.mkdtempSync(path.join(folder, "project-"));
      writeFiles(project, { "a.wat": watModule(Object.fromEntries(functions.map((name) => [name, 7]))) });
      await page.setViewportSize(size);
      // Numbers as large as a real program's would take minutes to measure.
      const html = irlens(project, ["report", "--format", "html"]);
      await show(html.replace(/("values"|"totals"):\[[\d,]+\]/g, `$1:[${Array(5).fill(123_456_789).join()}]`));
      await expectMatch(page.locator("#table-body .number"), /123,456,789/);
      assert.equal(new Set(await textsOf(names())).size, functions.length);
      await expectNothingCutOff();
    });
  }

  it("says so when there is nothing to show", async () => {
    await openReport({ "empty.wat": "(module)" });
    await expectTexts(page.locator(".empty:visible"), [
      "There is nothing to draw, since nothing here counts towards the totals.",
      "No functions.",
    ]);
  });
});
