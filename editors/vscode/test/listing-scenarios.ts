// Listings that follow the cursor and the builds, and a listing before and after. They need a trusted workspace.

import assert from "node:assert/strict";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts, textsOf } from "./support";

const PAIR = `int load_cell(int *cells, int index) {
  int cell = cells[index];
  return cell * index;
}
int blend(int left, int right) {
  return left ^ right;
}
`;
const CHOICE = `(module
  (func $choose (param $which i32) (result i32)
    (block $other
      (block $low
        (br_table $low $low $other (local.get $which)))
      (return (i32.const 7)))
    (i32.eqz (local.get $which))))
`;

const group = (position: number) => editor.page.locator(".editor-group-container").nth(position);
const listing = () => group(1).locator(".view-line");
const position = () => editor.page.locator("[id='status.editor.selection']");

/** The lines of an editor group that are marked as counterparts. A mark is drawn behind its line, at its height. */
async function markedLines(groupPosition: number): Promise<string[]> {
  const marks = group(groupPosition).locator(".view-overlays > div:has([class*='TextEditorDecorationType'])");
  const texts = [];
  for (const top of await marks.evaluateAll((all) => all.map((mark) => parseInt(mark.style.top)))) {
    texts.push(
      ...(await textsOf(
        group(groupPosition).locator(`.view-line[style*="top:${top}px"], .view-line[style*="top: ${top}px"]`),
      )),
    );
  }
  return texts.sort();
}

export function listingScenarios(): void {
  scenario("listing: follows the cursor and the builds, and marks the counterpart of a line", async () => {
    await editor.create("pair.c", PAIR);
    await expectMatch(editor.lenses.last(), /^\d+ blocks/);
    await editor.word("right").click();
    await editor.run("irlens: Show Live Listing");
    await expectMatch(listing(), /= i32\.xor/);
    await expectTexts(editor.activeTab, ["pair.c"]);

    await editor.page.keyboard.press("ArrowUp");
    await editor.page.keyboard.press("ArrowUp");
    await expectMatch(listing(), /^;; load_cell/m);
    await eventually(async () =>
      assert.match(
        (await markedLines(1)).join("\n"),
        /^;; 3: return cell \* index;\n(br .*\n)?v\d+: i32 = i32\.mul .*$/,
      ),
    );
    await listing().getByText("i32.load").click();
    await eventually(async () => assert.deepEqual(await markedLines(0), ["int cell = cells[index];"]));

    await group(0).locator(".view-line", { hasText: "cells[index]" }).click();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.type(" cell >>=");
    await expectMatch(listing(), /^;; This listing is from an older text\.$/m);
    await editor.page.keyboard.type(" 3;");
    await expectMatch(listing(), /= i32\.shr_s/);
    assert.doesNotMatch((await textsOf(listing())).join(), /older text/);

    await editor.run("irlens: Show Listing Before and After");
    await expectTexts(editor.activeTab, ["load_cell (before ↔ after)"]);
    await expectMatch(
      group(1).locator(".editor.modified .view-line"),
      /^;; load_cell: the last save and now$[^]*= i32\.shr_s/m,
    );
    await group(1).locator(".line-insert").first().waitFor({ state: "attached" });
    await group(0).locator(".view-line", { hasText: "cells[index]" }).click();
    await editor.run("File: Revert File");
    await group(1).locator(".line-insert").first().waitFor({ state: "detached" });
  });

  scenario("listing: a graph keeps its function and its zoom, and says when it is old", async () => {
    await editor.create("pair.c", PAIR);
    await expectMatch(editor.lenses.last(), /^\d+ blocks/);
    await editor.word("right").click();
    await editor.run("irlens: Show Control-Flow Graph");
    await editor.webview.getByRole("button", { name: "Zoom in" }).click();
    const zoom = await textsOf(editor.webview.locator("#zoom-reset"));

    await group(0).locator(".view-line", { hasText: "load_cell" }).click();
    await editor.page.keyboard.press("Control+Home");
    await editor.page.keyboard.type("#error\n\n\n\n");
    await expectTexts(editor.webview.locator("#caveat"), ["This graph is from an older text."]);
    await editor.webview.locator(".row", { hasText: ";; 10: return left" }).waitFor();
    await expectTexts(editor.webview.locator("#zoom-reset"), zoom);
    await editor.webview.locator(".row", { hasText: "= i32.xor" }).click();
    await expectMatch(position(), /^Ln 10, Col 3$/);
  });

  scenario("listing: the edges of a switch have their indices", async () => {
    await editor.create("choice.wat", CHOICE);
    await expectMatch(editor.lenses, /^\d+ blocks/);
    await editor.word("br_table").click();
    await editor.run("irlens: Show Control-Flow Graph");
    await expectTexts(editor.webview.locator(".edge.case text"), ["index 0–1"]);
  });
}
