// Deltas in the lens, pinned baselines and budgets. They need a trusted workspace.

import { editor, scenario } from "./scenario";
import { expectMatch, expectTexts, writeFiles } from "./support";

const WAT = `(module
  (func $negate (param i32) (result i32)
    local.get 0
    i32.eqz
  )
)
`;
const C = `int combine(int a, int b) {
  int product = a * b;
  return product;
}
`;

function expectInsts(insts: string): Promise<void> {
  return expectTexts(editor.lenses, [`2 blocks · ${insts} · 0 calls · 0 addr ops`]);
}

async function save(): Promise<void> {
  const unsaved = editor.page.locator(".tab.dirty");
  await unsaved.waitFor();
  await editor.page.keyboard.press("ControlOrMeta+s");
  await unsaved.waitFor({ state: "hidden" });
}

async function runAndExpect(command: string, message: RegExp): Promise<void> {
  await editor.run(command);
  await expectMatch(editor.notifications, message);
  await editor.clearNotifications();
}

export function deltaScenarios(): void {
  for (const [file, text, word, addition] of [
    ["negate.wat", WAT, "i32.eqz", " i32.popcnt"],
    ["combine.c", C, "product", " product ^= a;"],
  ] as const) {
    scenario(`deltas: appear on typing and clear on saving ${file}`, async () => {
      await editor.create(file, text);
      await expectInsts("1 inst");
      await editor.typeAfter(word, addition);
      await expectInsts("2 insts (+1)");
      await save();
      await expectInsts("2 insts");
    });
  }

  scenario("deltas: outlast a save while the baseline is pinned, and can be switched off", async () => {
    await editor.create("pinned.wat", WAT);
    await expectInsts("1 inst");
    await runAndExpect("irlens: Pin Baseline", /^Pinned the baseline of \d+ files?\./);
    await editor.typeAfter("i32.eqz", " i32.popcnt");
    await save();
    await editor.typeAfter("i32.eqz", " i32.clz");
    await expectInsts("3 insts (+2)");
    await runAndExpect("irlens: Unpin Baseline", /^Unpinned the baseline of \d+ files?\./);
    await expectInsts("3 insts (+1)");
    editor.setWorkspaceSettings({ "irlens.delta.base": "off" });
    await expectInsts("3 insts");
    editor.setWorkspaceSettings({});
    await expectInsts("3 insts (+1)");
  });

  scenario("deltas: a broken budget is a warning on the function", async () => {
    writeFiles(editor.workspace, { "irlens.toml": '[[budget]]\nfiles = "limited.c"\ninsts = 1\n' });
    await editor.create("limited.c", C);
    await expectInsts("1 inst");
    await editor.typeAfter("product", " product ^= a;");
    await editor.page.locator(".editor-group-container.active .squiggly-warning").waitFor();
    await editor.page.locator("[id='status.problems']").click();
    await expectMatch(
      editor.page.locator(".markers-panel .marker-message-line"),
      /combine.* 2 insts, over the limit of 1/,
    );
    await editor.closePanel();
  });
}
