// The doctor's command. It needs a trusted workspace.

import { editor, scenario } from "./scenario";
import { expectMatch, writeFiles } from "./support";

const C = "int one(void) { return 1; }\n";

export function doctorScenarios(): void {
  scenario("doctor: runs without an open file", async () => {
    await editor.run("irlens: Run Doctor");
    await expectMatch(editor.output, /^found +clang /m);
    await editor.run("View: Toggle Panel Visibility");
  });

  scenario("doctor: reads the irlens.toml of the active file", async () => {
    writeFiles(editor.workspace, { "part/irlens.toml": 'clang.path = "/absent/part-clang"\n', "part/one.c": C });
    await editor.openPath("part/one.c");
    await expectMatch(editor.lenses, /no clang$/);
    await editor.run("Notifications: Clear All Notifications");
    await editor.status.click();
    await expectMatch(editor.output, /^missing +clang .*\/absent\/part-clang/m);
    await editor.run("View: Toggle Panel Visibility");
  });

  scenario("doctor: sees a bad irlens.clang.path", async () => {
    await editor.create("examined.c", C);
    await expectMatch(editor.lenses, /^2 blocks/);
    editor.setMachineSettings({ "irlens.clang.path": "/absent/own-clang" });
    await expectMatch(editor.status, /^irlens: no clang$/);
    await editor.run("Notifications: Clear All Notifications");
    await editor.status.click();
    await expectMatch(editor.output, /^missing +clang .*\/absent\/own-clang/m);
    await editor.run("View: Toggle Panel Visibility");
    editor.setMachineSettings({});
    await expectMatch(editor.status, /^irlens$/);
  });
}
