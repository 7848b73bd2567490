// The doctor's command. It needs a trusted workspace.

import assert from "node:assert/strict";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, writeFiles } from "./support";

const C = "int one(void) { return 1; }\n";

/** The panel shows only the last lines. */
async function expectFinding(expected: RegExp): Promise<void> {
  await expectMatch(editor.output, /^Rust /m);
  await eventually(() => assert.match(editor.log("irlens Doctor"), expected));
}

export function doctorScenarios(): void {
  scenario("doctor: runs without an open file", async () => {
    await editor.run("irlens: Run Doctor");
    await expectFinding(/^found +clang /m);
    await editor.closePanel();
  });

  scenario("doctor: reads the irlens.toml of the active file", async () => {
    writeFiles(editor.workspace, { "part/irlens.toml": 'clang.path = "/absent/part-clang"\n', "part/one.c": C });
    await editor.open("part/one.c");
    await expectMatch(editor.lenses, /no clang$/);
    await editor.clearNotifications();
    await editor.status.click();
    await expectFinding(/^missing +clang .*\/absent\/part-clang/m);
    await editor.closePanel();
  });

  scenario("doctor: sees a bad irlens.clang.path", async () => {
    await editor.create("examined.c", C);
    await expectMatch(editor.lenses, /^2 blocks/);
    editor.setMachineSettings({ "irlens.clang.path": "/absent/own-clang" });
    await expectMatch(editor.status, /^irlens: no clang$/);
    // Without a button, VS Code would cut off what to do.
    await editor.button("Show Log").waitFor();
    await editor.clearNotifications();
    await editor.status.click();
    await expectFinding(/^missing +clang .*\/absent\/own-clang/m);
    await editor.closePanel();
    editor.setMachineSettings({});
    await expectMatch(editor.status, /^irlens$/);
  });
}
