// The walkthrough, followed in Restricted Mode, where only the sample of WebAssembly text has counts.

import assert from "node:assert/strict";
import fs from "node:fs";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts } from "./support";

const doneSteps = () => editor.page.locator(".getting-started-step:has(.complete) .step-title");

export function walkthroughScenario(): void {
  scenario("walkthrough: ticks off a first lens, a first delta and the listing as they appear", async () => {
    const files = fs.readdirSync(editor.workspace);
    // In the very first session of a profile, VS Code may show its own walkthrough the first time.
    await eventually(async () => {
      await editor.run("irlens: Get Started");
      await editor.page.getByText("See your first lens").click({ timeout: 3000 });
    });
    await expectMatch(editor.webview.locator("h1"), /^How to read a lens$/);
    await expectTexts(doneSteps(), []);

    await editor.page.getByRole("button", { name: "WebAssembly Text Sample" }).click();
    await expectMatch(editor.lenses, /^2 blocks · 2 insts ·/);
    await expectTexts(doneSteps(), ["See your first lens"]);

    await editor.typeAfter("i32.xor", " i32.eqz");
    await expectMatch(editor.lenses, /3 insts \(\+1\)/);
    await expectTexts(doneSteps(), ["See your first lens", "Edit, and see the difference"]);

    await editor.lenses.click();
    await expectTexts(doneSteps(), ["See your first lens", "Edit, and see the difference", "Read the listing"]);
    assert.deepEqual(fs.readdirSync(editor.workspace), files);
  });
}
