// The packaged extension in a real editor.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe } from "node:test";

import { deltaScenarios } from "./delta-scenarios";
import { doctorScenarios } from "./doctor-scenarios";
import { hintScenarios } from "./hint-scenarios";
import { instanceScenarios } from "./instance-scenarios";
import { listingScenarios } from "./listing-scenarios";
import { logScenarios } from "./log-scenarios";
import { mirScenarios } from "./mir-scenarios";
import { pageScenarios } from "./page-scenarios";
import { expectRunRefused, runScenarios } from "./run-scenarios";
import { editor, scenario } from "./scenario";
import { statusScenarios } from "./status-scenarios";
import { binaryExporting, environment, eventually, expectMatch, expectTexts, textsOf, writeFiles } from "./support";
import { targetScenarios } from "./target-scenarios";
import { viewScenarios } from "./view-scenarios";
import { walkthroughScenario } from "./walkthrough-scenario";

const FILES = {
  "cells.wat": `(module
  (memory 1)
  (func $nothing)

  (func $load_cell (param $index i32) (result i32)
    local.get $index
    i32.const 4
    i32.mul
    i32.load
  )
)
`,
  "scale.c": `int offset(int);

int scale_cell(int *cells, int index) {
  int cell = cells[index];
  return cell * 3;
}
`,
  "app[1].wasm": binaryExporting("first_build"),
  ".vscode/settings.json": "{}",
};
const WAT_LENSES = ["2 blocks · 0 insts · 0 calls · 0 addr ops", "2 blocks · 3 insts · 0 calls · 1 addr op"];

describe("the extension", () => {
  before(() => editor.start(FILES));
  after(() => editor.stop());

  // First, since the others would tick off its steps.
  walkthroughScenario();

  scenario("measures WAT in Restricted Mode, and follows typing", async () => {
    await editor.open("cells.wat");
    await expectTexts(editor.lenses, WAT_LENSES);
    await expectMatch(editor.page.locator(".statusbar"), /Restricted Mode/);
    await editor.expectHover("$load_cell", /load_cell \(i32\) -> i32[^]*3 instructions[^]*1 address operation/);
    await editor.typeAfter("i32.load", " i32.eqz");
    await expectMatch(editor.lenses.last(), /^2 blocks · 4 insts \(\+1\) ·/);
    await editor.page.keyboard.type(" nonsense");
    await expectMatch(editor.lenses.last(), /4 insts.* · stale$/);
    await expectTexts(editor.status, ["irlens: stale"]);
  });

  scenario("opens the view beside the source, from a lens and from the cursor", async () => {
    await editor.open("cells.wat");
    await expectTexts(editor.lenses, WAT_LENSES);
    await editor.lenses.last().click();
    const groups = editor.page.locator(".editor-group-container");
    await expectTexts(groups.locator(".tab .label-name"), ["cells.wat", "load_cell.irlens"]);
    await expectMatch(groups.nth(1).locator(".view-line"), /v\d+: i32 = i32\.mul/);
    await expectTexts(editor.page.locator("[id='status.editor.mode']"), ["irlens Listing"]);

    await groups.first().getByText("$nothing").click();
    await editor.run("irlens: Show Function at Cursor");
    await expectTexts(groups.locator(".tab .label-name"), ["cells.wat", "nothing.irlens"]);
  });

  scenario("gives Rust source counts", async () => {
    await editor.create("twice.rs", "pub fn twice(a: i32) -> i32 {\n    a * 2\n}\n");
    await expectMatch(editor.lenses, /^source: 1 op · 0 call exprs/);
    // The workspace's page is to list the other files' functions only.
    await editor.closeEditors();
    fs.rmSync(path.join(editor.workspace, "twice.rs"));
  });

  scenario("gives C source counts until the workspace is trusted", async () => {
    await editor.open("scale.c");
    await expectMatch(editor.lenses, /^source: \d+ ops? · 0 call exprs/);
    await expectTexts(editor.status, ["irlens: not trusted"]);
    await editor.run("irlens: Run Doctor");
    await expectMatch(editor.notifications, /only in a trusted workspace/);
    await editor.clearNotifications();
    await expectRunRefused();
    await editor.run("irlens: Show Size of Project");
    await expectMatch(editor.notifications, /links a project only in a trusted workspace/);
    await editor.clearNotifications();
    await editor.run("irlens: Workspace Metrics");
    await expectTexts(editor.webview.locator("#notices li"), ["The totals lack 1 function: not trusted."]);

    await editor.grantTrust();
    await expectMatch(editor.webview.locator("#subtitle"), /^4 functions · clang/);
    await expectTexts(editor.webview.locator("#notices li"), []);
    await editor.open("scale.c");
    await expectMatch(editor.lenses, /^\d+ blocks? · \d+ insts · 0 calls · 2 addr ops$/);
    await expectTexts(editor.status, ["irlens"]);
    // The later scenarios would fail if the offer of native code came again, also after a restart.
    await editor.button("No, thanks").click();
    assert.ok(!fs.existsSync(path.join(editor.workspace, "irlens.toml")));
  });

  scenario("compiles unsaved C, and explains it", async () => {
    await editor.open("scale.c");
    await expectMatch(editor.lenses, /^\d+ blocks? · \d+ insts · 0 calls/);
    await editor.typeAfter("[", " cell = offset(cell);");
    await expectMatch(editor.lenses, /insts.* · 1 call\b/);
    await editor.expectHover("scale_cell", /1 call[^]*offset/);
    await editor.lenses.click();
    await expectTexts(editor.activeTab, ["scale_cell.irlens"]);
    await expectMatch(editor.page.locator(".editor-group-container.active .view-line"), /call \$?offset/);
  });

  scenario("sorts the workspace's page, and jumps from it", async () => {
    await editor.run("irlens: Workspace Metrics");
    const names = editor.webview.locator("#table-body .name");
    await expectTexts(names, ["scale_cell", "load_cell", "first_build", "nothing"]);
    await editor.webview.getByRole("button", { name: "function", exact: true }).click();
    await expectTexts(names, ["first_build", "load_cell", "nothing", "scale_cell"]);

    await names.getByText("load_cell").click();
    await expectTexts(editor.activeTab, ["cells.wat"]);
    await expectMatch(editor.page.locator("[id='status.editor.selection']"), /^Ln 5, Col 10$/);

    await editor.typeAfter("$nothing", " (func $unsaved)");
    await editor.webview.getByRole("button", { name: "Refresh" }).click();
    await expectTexts(names, ["first_build", "load_cell", "nothing", "scale_cell", "unsaved"]);
  });

  scenario("shows a binary's page, and again when the file changes", async () => {
    await editor.open("app[1].wasm");
    const names = editor.webview.locator("#table-body .name");
    await expectTexts(names, ["first_build"]);
    const name = "</script><b>second</b>";
    // Nothing tells when the watcher is ready, so the file is written until it is noticed.
    await eventually(async () => {
      writeFiles(editor.workspace, { "app[1].wasm": binaryExporting(name) });
      await names.getByText(name).waitFor({ timeout: 10_000 });
    });
  });

  pageScenarios();

  scenario("applies settings at once, and toggles the lenses", async () => {
    await editor.open("cells.wat");
    editor.setWorkspaceSettings({ "irlens.lens.counts": ["bytes", "insts"], "irlens.lens.minInsts": 1 });
    await expectTexts(editor.lenses, ["10 bytes · 3 insts"]);
    await editor.run("irlens: Toggle Lenses");
    await expectTexts(editor.lenses, []);
    await expectTexts(editor.status, ["irlens: lenses off"]);
    editor.setWorkspaceSettings({ "irlens.inlayHints.enabled": true });
    await expectMatch(editor.page.locator(".view-line", { hasText: "$load_cell" }), /3 insts · 0 calls · 1 addr op/);
    await editor.status.click();
    await expectTexts(editor.lenses, WAT_LENSES);
  });

  scenario("warns of a bad setting in plain text, and takes the default", async () => {
    await editor.open("cells.wat");
    editor.setWorkspaceSettings({ "irlens.lens.counts": ["[click](command:irlens.restart)"] });
    await expectMatch(editor.notifications, /lens\.counts/);
    assert.equal(await editor.notifications.count(), 1);
    assert.equal(await editor.notifications.locator("a").count(), 0);
    await expectTexts(editor.lenses, WAT_LENSES);
    editor.setWorkspaceSettings({});
    await editor.clearNotifications();
  });

  viewScenarios();
  listingScenarios();
  mirScenarios();
  runScenarios();
  hintScenarios();
  deltaScenarios();
  statusScenarios();
  doctorScenarios();
  logScenarios();
  targetScenarios();
  instanceScenarios();

  scenario("says once that the server is missing, or is no server", async () => {
    await editor.open("cells.wat");
    const cases = [
      [path.join(editor.home, "absent"), /^The irlens server was not found at .*absent\. Correct the setting [^\n]*$/],
      ["false", /^The irlens server at false did not start[^\n]*$/],
    ] as const;
    for (const [program, message] of cases) {
      editor.setMachineSettings({ "irlens.server.path": program });
      await expectMatch(editor.notifications, message);
      await expectTexts(editor.status, ["irlens: stopped"]);
      await expectTexts(editor.lenses, []);
      assert.equal(await editor.notifications.count(), 1);
      await editor.clearNotifications();
    }
  });

  scenario("says once that the server crashed, and restarts it", async () => {
    const program = path.join(editor.home, "server-with-pid");
    fs.writeFileSync(program, `#!/bin/sh\necho $$ >"$0.pid"\nexec "${environment("IRLENS_SERVER")}" "$@"\n`, {
      mode: 0o755,
    });
    await editor.open("cells.wat");
    editor.setMachineSettings({ "irlens.server.path": program });
    await expectTexts(editor.lenses, WAT_LENSES);

    process.kill(Number(fs.readFileSync(`${program}.pid`, "utf8")), "SIGKILL");
    await expectTexts(editor.status, ["irlens: stopped"]);
    await expectTexts(editor.lenses, []);
    await expectMatch(editor.notifications, /^The irlens server stopped unexpectedly[^\n]*$/);
    await editor.button("Restart Server").click();
    await expectTexts(editor.lenses, WAT_LENSES);
    assert.deepEqual(await textsOf(editor.notifications), []);
  });
});
