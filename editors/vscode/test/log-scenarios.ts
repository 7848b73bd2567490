// The log, and the trace of the protocol in it.

import { editor, scenario } from "./scenario";
import { expectMatch } from "./support";

/** Sets the level that VS Code keeps for the output channel, which is not the server's. */
async function setChannelLevel(level: "Info" | "Trace"): Promise<void> {
  await editor.run("Developer: Set Log Level...");
  await editor.page.locator(".quick-input-box input").fill("irlens");
  await editor.choose("irlens");
  await editor.choose(level);
}

export function logScenarios(): void {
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
    await editor.run("View: Toggle Panel Visibility");
  });
}
