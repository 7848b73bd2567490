// The log, and the trace of the protocol in it.

import assert from "node:assert/strict";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch } from "./support";

/** Sets the level that VS Code keeps for the output channel, which is not the server's. */
async function setChannelLevel(level: "Info" | "Trace"): Promise<void> {
  await editor.run("Developer: Set Log Level...");
  await editor.page.locator(".quick-input-box input").fill("irlens");
  await editor.choose("irlens");
  await editor.choose(level);
}

/** Builds a new C file. Its one function has this name, and so has the file. */
async function build(name: string): Promise<void> {
  await editor.create(`${name}.c`, `int ${name}(int a) { return a + 1; }\n`);
  await expectMatch(editor.lenses, /^2 blocks/);
}

export function logScenarios(): void {
  scenario("log: has each build's command, unless its level is off", async () => {
    // The hints would start a second compile, which could end after the level has changed.
    editor.setWorkspaceSettings({
      "irlens.log.level": "off",
      "irlens.lineHints": "off",
      "irlens.lens.counts": ["blocks"],
    });
    // The shorter lens shows that the server has the settings.
    await editor.create("quiet.wat", "(module (func $quiet))\n");
    await expectMatch(editor.lenses, /^2 blocks$/);
    await build("quiet");
    await editor.closeEditors();

    editor.setWorkspaceSettings({ "irlens.lens.counts": ["blocks", "calls"] });
    await editor.open("quiet.wat");
    await expectMatch(editor.lenses, /^2 blocks · 0 calls$/);
    await build("loud");
    await eventually(() => assert.match(editor.log(), /\[info\] .*--target=wasm32.*loud\.c/));
    assert.doesNotMatch(editor.log(), /--target=wasm32.*quiet\.c/);

    await editor.run("irlens: Show Log");
    await expectMatch(editor.output, /loud/);
    editor.setWorkspaceSettings({});
    await editor.closePanel();
  });

  scenario("log: the server starts with a compact trace", async () => {
    await editor.create("traced.wat", "(module\n  (func $traced)\n)\n");
    editor.setWorkspaceSettings({ "irlens.trace.server": "compact", "irlens.lens.counts": ["blocks"] });
    await expectMatch(editor.lenses, /^2 blocks$/);
    await editor.run("irlens: Show Log");
    await expectMatch(editor.output, /\[info\]/);
    await setChannelLevel("Trace");
    await editor.run("irlens: Restart Server");

    // Only the new server can answer for this edit.
    await editor.typeAfter("$traced", " (func $later)");
    await expectMatch(editor.lenses, /2 blocks · new/);
    await expectMatch(editor.output, /Received response 'textDocument\//);
    await setChannelLevel("Info");
    editor.setWorkspaceSettings({});
    await editor.closePanel();
  });
}
