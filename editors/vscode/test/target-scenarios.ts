// The choice of the target, and machine code. These need a trusted workspace.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts, writeFiles } from "./support";

const C = "int combine(int a, int b) {\n  return a * b;\n}\n";
const THUMB = "thumbv7em-none-eabihf";
const WASM_LENS = "2 blocks · 1 inst · 0 calls · 0 addr ops";
const THUMB_LENS = "1 block · 2 insts · 0 calls · 0 addr ops · thumb";

function expectSettings(folder: string, expected: string): Promise<void> {
  const file = path.join(editor.workspace, folder, "irlens.toml");
  return eventually(() => assert.equal(fs.readFileSync(file, "utf8"), expected));
}

async function changeTarget(target: string): Promise<void> {
  await editor.target.click();
  await editor.choose(target);
}

export function targetScenarios(): void {
  scenario("target: one click on the offer creates irlens.toml and measures native code", async () => {
    // Settings above the project would be its own, and the workspace has had its offer.
    fs.rmSync(path.join(editor.workspace, "irlens.toml"), { force: true });
    const folder = "[x](command:irlens.restart)";
    writeFiles(editor.workspace, { [`${folder}/.git/HEAD`]: "", [`${folder}/offered.c`]: C });
    await editor.open(`${folder}/offered.c`);
    await expectTexts(editor.target, ["wasm"]);
    await expectMatch(editor.notifications, /Measure its native code instead\?/);
    assert.equal(await editor.notifications.locator("a").count(), 0);
    await editor.button("Measure native code").click();
    await expectSettings(folder, 'target = "native"\n');
    await expectMatch(editor.target, /^native \(.+-.+\)$/);
    await expectMatch(editor.lenses, /^1 block · .* · (x86-64|aarch64)$/);
    await expectTexts(editor.page.locator(".tab .label-name"), ["offered.c"]);
    await expectTexts(editor.notifications, []);
  });

  scenario("target: a click in the status bar changes one word of the file", async () => {
    const settings = (target: string) => `\ufeff# Café\r\ntarget = '${target}' # why\r\n\r\n[clang]\r\nflags = []`;
    writeFiles(editor.workspace, { "board/irlens.toml": settings("wasm"), "board/board.c": C });
    await editor.open("board/board.c");
    await expectTexts(editor.lenses, [WASM_LENS]);
    await changeTarget(THUMB);
    await expectSettings("board", settings(THUMB));
    await expectTexts(editor.lenses, [THUMB_LENS]);
    await expectTexts(editor.target, [THUMB]);
  });

  scenario("target: the setting comes first, and unsaved changes stay unsaved", async () => {
    writeFiles(editor.workspace, { "set/irlens.toml": 'target = "native"\n', "set/set.c": C });
    await editor.open("set/set.c");
    editor.setWorkspaceSettings({ "irlens.target": THUMB });
    await expectTexts(editor.lenses, [THUMB_LENS]);
    await changeTarget("wasm");
    await expectMatch(editor.notifications, /setting `irlens.target` comes first/);
    editor.setWorkspaceSettings({});
    await expectTexts(editor.lenses, [WASM_LENS]);
    await editor.clearNotifications();

    await editor.open("set/irlens.toml");
    await editor.typeAfter("target", " # unsaved");
    await editor.run("irlens: Change Target…");
    await editor.choose("native");
    await expectMatch(editor.notifications, /it has unsaved changes/);
    await expectSettings("set", 'target = "wasm"\n');
    await editor.clearNotifications();
  });

  scenario("target: machine code has a graph, stands beside WebAssembly, and does not run", async () => {
    await editor.open("board/board.c");
    await expectTexts(editor.lenses, [THUMB_LENS]);
    await editor.run("irlens: Run with Counts");
    await expectMatch(editor.notifications, /for WebAssembly only/);
    await editor.clearNotifications();
    await editor.run("irlens: Show Function on Two Targets…");
    await editor.choose("wasm");
    await expectTexts(editor.activeTab, ["combine.irlens"]);
    await expectMatch(editor.page.locator(".editor-group-container.active .view-line"), /\bmuls?\b.* │ .*i32\.mul/);

    await editor.page.locator(".tab", { hasText: "board.c" }).click();
    await editor.run("irlens: Show Control-Flow Graph");
    await expectMatch(editor.webview.locator(".row"), /^block0 · 2 insts\n[^]*bx lr$/);
  });

  scenario("target: a native object opens as its page, which leads to a listing", async () => {
    const object = path.join(editor.workspace, "native.o");
    execFileSync("cc", ["-O2", "-x", "c", "-c", "-", "-o", object], { input: C });
    await editor.open("native.o");
    await editor.webview.locator("#table-body .name").getByText("combine").click();
    await expectTexts(editor.activeTab, ["combine.irlens"]);
    await expectMatch(editor.page.locator(".editor-group-container.active .view-line"), /\bret\b/);
  });
}
