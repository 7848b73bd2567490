// The ways from a function's listing to its source and its graph. They need a trusted workspace.

import assert from "node:assert/strict";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts, textsOf } from "./support";

const COUNTDOWN = `(module
  (memory 1)
  (func $countdown (param $at i32) (result i32)
    (loop $again
      (br_if $again
        (i32.load
          (i32.shl (local.get $at) (i32.const 2)))))
    (i32.eqz (local.get $at))))
`;
const MARKUP_NAME = "</script><img src=x>";
const GUARDED = `(module
  (import "host" "risky" (func $"${MARKUP_NAME}"))
  (func $"<b>guarded</b>"
    (block $caught
      (try_table (catch_all $caught)
        (call $"${MARKUP_NAME}")))))
`;
const TEMPLATE = `template <typename Number> __attribute__((noinline)) Number twice(Number a) {
  return a * a;
}
template int twice(int);
template double twice(double);
`;

const position = () => editor.page.locator("[id='status.editor.selection']");
const groups = () => editor.page.locator(".editor-group-container");
const tabs = () => groups().locator(".tab .label-name");
const rows = () => editor.webview.locator(".row");
const headings = () => editor.webview.locator(".row:first-child");
const focusedRow = () => editor.webview.locator(".row:focus");

async function openListing(file: string, text: string, listing: string): Promise<void> {
  await editor.create(file, text);
  await expectMatch(editor.lenses, /^\d+ blocks/);
  await editor.lenses.first().click();
  await expectTexts(editor.activeTab, [listing]);
}

async function openGraph(file: string, text: string, word: string): Promise<void> {
  await editor.create(file, text);
  await expectMatch(editor.lenses.last(), /^[\d,]+ blocks/);
  await editor.word(word).click();
  await editor.run("irlens: Show Control-Flow Graph");
}

async function expectSourceAt(file: string, place: RegExp): Promise<void> {
  await expectTexts(editor.activeTab, [file]);
  await expectMatch(position(), place);
}

async function press(key: string, expectedRow: RegExp): Promise<void> {
  await editor.page.keyboard.press(key);
  await expectMatch(focusedRow(), expectedRow);
}

export function viewScenarios(): void {
  scenario("view: leads from an instruction to its source line", async () => {
    await openListing("countdown.wat", COUNTDOWN, "countdown.irlens");
    const instruction = groups()
      .nth(1)
      .locator(".view-line", { hasText: /=\si32\.shl/ });
    await instruction.getByText("i32.shl").click();
    await editor.page.keyboard.press("Enter");
    await expectSourceAt("countdown.wat", /^Ln 7, Col 11$/);
    await expectTexts(tabs(), ["countdown.wat", "countdown.irlens"]);

    await groups()
      .nth(1)
      .locator(".view-line", { hasText: /=\si32\.load/ })
      .getByText("i32.load")
      .click();
    await editor.page.keyboard.press("F12");
    await expectSourceAt("countdown.wat", /^Ln 6, Col 9$/);
  });

  scenario("view: draws the graph from the listing, and leads to the source and back", async () => {
    await openListing("countdown.wat", COUNTDOWN, "countdown.irlens");
    await editor.lenses.getByText("Show control-flow graph").click();
    await expectMatch(headings(), /^block0 · 0 insts\nblock1 · 3 insts · 1 addr op · .*loop depth 1\n/);
    await expectTexts(editor.webview.locator(".edge.true.back text"), ["true, back"]);
    await expectTexts(editor.webview.locator(".edge.false text"), ["false"]);

    await rows().filter({ hasText: "= i32.load" }).click();
    await expectSourceAt("countdown.wat", /^Ln 6, Col 9$/);
    await headings().nth(1).click();
    await expectTexts(editor.activeTab, ["countdown.irlens"]);
    await groups().nth(1).getByRole("button", { name: "Show Control-Flow Graph", exact: true }).first().click();
    await expectTexts(editor.activeTab, ["Graph of countdown"]);
  });

  scenario("view: moves through the graph, zooms and pans", async () => {
    await openGraph("countdown.wat", COUNTDOWN, "$countdown");
    await expectMatch(headings(), /^block0/);
    await expectTexts(tabs(), ["countdown.wat", "Graph of countdown"]);
    await expectMatch(focusedRow(), /^block0 ·/);
    await press("1", /^block1 ·/);
    await press("2", /^block2 ·/);
    await press("Backspace", /^block1 ·/);
    await press("ArrowLeft", /^block0 ·/);
    await press("ArrowDown", /^block0\(v0: i32\):$/);

    const zoom = editor.webview.locator("#zoom-reset");
    for (const key of "0+++++") await editor.page.keyboard.press(key);
    await expectTexts(zoom, ["300%"]);
    const frame = editor.webview.locator("#viewport");
    const scrolled = () => frame.evaluate((element) => element.scrollTop);
    const [before, area] = [await scrolled(), await frame.boundingBox()];
    assert.ok(area);
    await editor.page.mouse.move(area.x + area.width / 2, area.y + 300);
    await editor.page.mouse.down();
    await editor.page.mouse.move(area.x + area.width / 2, area.y + 200, { steps: 4 });
    await editor.page.mouse.up();
    await eventually(async () => assert.ok((await scrolled()) > before + 50));
    await editor.webview.getByRole("button", { name: "Fit" }).click();
    await eventually(async () => assert.ok(await frame.evaluate((all) => all.scrollHeight <= all.clientHeight)));

    await editor.page.keyboard.press("Tab");
    await editor.page.keyboard.press("Tab");
    await press("Home", /^block0 ·/);
    await press("ArrowRight", /^block1 ·/);
    await press("ArrowDown", /^;; 7: /);
    await editor.page.keyboard.press("Enter");
    await expectSourceAt("countdown.wat", /^Ln 7, Col 11$/);

    await editor.webview.getByLabel("Instructions").uncheck();
    await eventually(async () => {
      const texts = await textsOf(rows());
      assert.ok(texts.length > 0 && texts.every((text) => /^block\d+ · /.test(text)));
    });
  });

  scenario("view: marks unwinding, and keeps names text", async () => {
    await openGraph("guarded.wat", GUARDED, "try_table");
    await expectMatch(editor.webview.locator(".edge.unwind text"), /^unwind$/m);
    await expectMatch(rows(), /^call \$<\/script><img src=x>/m);
    await expectMatch(editor.webview.locator("#name"), /^<b>guarded<\/b> · /);
    assert.equal(await editor.webview.locator("img, b").count(), 0);
    const policy = await editor.webview.locator("meta[http-equiv]").getAttribute("content");
    assert.match(policy ?? "", /^default-src 'none';/);
    assert.doesNotMatch(policy ?? "", /unsafe|https?:|\*/);
  });

  scenario("view: offers each instance of a template", async () => {
    await openGraph("twice.cpp", TEMPLATE, "return");
    const choice = editor.webview.getByRole("combobox", { name: "Instance" });
    for (const [type, instruction] of [
      ["double", /f64\.mul/],
      ["int", /i32\.mul/],
    ] as const) {
      const label = await choice.locator("option", { hasText: `<${type}>` }).textContent();
      await choice.selectOption({ label: label ?? "" });
      await expectMatch(rows(), instruction);
    }
    await rows().filter({ hasText: "i32.mul" }).click();
    await expectSourceAt("twice.cpp", /^Ln 2, Col 3$/);
  });

  scenario("view: says that a graph is too large, and offers the listing", async () => {
    const branches = "(if (local.get 0) (then (call $huge (i32.const 0))))\n".repeat(600);
    await openGraph("huge.wat", `(module\n(func $huge (param i32)\n${branches}))`, "param");
    await expectMatch(editor.webview.getByRole("status"), /^This graph is too large to draw: it has 1,\d{3} blocks/);
    await editor.webview.getByRole("button", { name: "Listing" }).click();
    await expectTexts(editor.activeTab, ["huge.irlens"]);
  });
}
