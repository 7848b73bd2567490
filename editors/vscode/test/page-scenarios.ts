// The report page and the size page in the editor.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { editor, scenario } from "./scenario";
import { expectMatch, expectTexts, writeFiles } from "./support";

const MAIN = `const char table[30000] = {1};

__attribute__((noinline)) int pick(int index) {
  return table[index];
}

int main(int count, char **words) {
  return pick(count);
}
`;

const names = () => editor.webview.locator("#table-body .name");
const cursor = () => editor.page.locator("[id='status.editor.selection']");
const refresh = () => editor.webview.getByRole("button", { name: "Refresh" }).click();

export function pageScenarios(): void {
  scenario("page: a click finds its function after an edit, and a refresh keeps the zoom", async () => {
    writeFiles(editor.workspace, {
      "moving.wat": "(module\n  (func $upper (call $lower))\n  (func $lower (call $upper))\n)\n",
    });
    await editor.run("irlens: Workspace Metrics");
    await editor.webview.getByRole("button", { name: "List groups" }).click();
    await editor.webview.getByRole("button", { name: "group", exact: true }).click();
    await names().getByText("moving.wat").click();
    await names().getByText("lower").click();
    await expectMatch(cursor(), /^Ln 3,/);

    await editor.typeAfter("module", "\n(func $added)\n");
    await expectTexts(editor.webview.locator("#status"), ["Files have changed since this was measured."]);
    await names().getByText("lower").click();
    await expectMatch(cursor(), /^Ln 5,/);

    await refresh();
    await expectTexts(names(), ["added", "lower", "upper"]);
    await expectTexts(editor.webview.locator("#crumbs [aria-current]"), ["moving.wat"]);
    await expectTexts(editor.webview.locator("#status"), [""]);

    await editor.webview.getByRole("button", { name: "Findings" }).click();
    await expectMatch(editor.webview.locator("#totals"), /most stack$/);
    await editor.closeEditors();
    fs.rmSync(path.join(editor.workspace, "moving.wat"));
  });

  scenario("page: links for the size, and keeps the page when a link fails or is cancelled", async () => {
    const project = path.join(editor.workspace, "shipped");
    const settings = 'target = "native"\n[link]\ncommand = "sh link.sh"\noutputs = ["app"]\n';
    writeFiles(project, { "irlens.toml": settings, "link.sh": "cc -O1 -g program.c -o app", "program.c": MAIN });
    await editor.open("shipped/program.c");
    await editor.run("irlens: Show Size of Project");
    await expectTexts(editor.activeTab, ["Size of shipped"]);
    await names().getByText("table", { exact: true }).click();
    await expectTexts(editor.activeTab, ["program.c"]);
    await expectMatch(cursor(), /^Ln 1,/);
    await editor.webview.locator(".chain").getByRole("button", { name: "program.c:8" }).click();
    await expectMatch(cursor(), /^Ln 8,/);
    assert.ok(!fs.existsSync(path.join(project, "app")));

    writeFiles(project, { "link.sh": "cc -O1 -g program.c -o app -Wl,--defsym=present=absent_symbol" });
    await refresh();
    await expectMatch(editor.webview.locator("#failure"), /absent_symbol/);
    await expectTexts(editor.webview.locator("#status"), ["Linking failed. These numbers are older."]);

    writeFiles(project, { "link.sh": "sleep 600" });
    await refresh();
    await editor.cancelProgress();
    await expectTexts(editor.webview.locator("#status"), ["Linking was cancelled. These numbers are older."]);
    await expectTexts(names().first(), ["table"]);
    await editor.closeEditors();
    fs.rmSync(project, { recursive: true });
  });
}
