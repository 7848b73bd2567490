// Asking for an instance of a template. This needs a trusted workspace.

import { editor, scenario } from "./scenario";
import { expectMatch, expectTexts, writeFiles } from "./support";

export function instanceScenarios(): void {
  scenario("instances: the code action opens irlens.toml with the parameter selected", async () => {
    const template = "template <class T> T first(const T *p) { return p[0]; }\n";
    writeFiles(editor.workspace, { "generic/irlens.toml": 'target = "wasm"\n', "generic/first.cpp": template });
    await editor.open("generic/first.cpp");
    await expectMatch(editor.lenses, /no code until instantiated$/);
    await editor.run("Refactor...");
    await editor.page.locator(".action-widget").getByText("Measure an instance of first").waitFor();
    await editor.page.keyboard.press("Enter");
    await expectMatch(editor.activeTab, /irlens\.toml/);
    await editor.page.keyboard.type("int");
    await editor.page.keyboard.press("Control+s");
    await editor.open("generic/first.cpp");
    await expectTexts(editor.lenses, ["2 blocks · 1 inst · 0 calls · 0 addr ops · standalone instance"]);
  });
}
