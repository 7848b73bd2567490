// The MIR of Rust functions. It needs a trusted workspace.

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts } from "./support";

const RUST = `pub fn largest<T: PartialOrd + Copy>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[inline(never)]
pub fn second(pair: &(u8, u32)) -> u32 {
    pair.1
}
`;

const listing = () => editor.page.locator(".editor-group-container").nth(1).locator(".view-line");

async function clickInHover(word: string, link: string): Promise<void> {
  await eventually(async () => {
    await editor.page.mouse.move(0, 0);
    await editor.word(word).hover({ position: { x: 16, y: 6 } });
    await editor.page.locator(".monaco-hover:visible a", { hasText: link }).click({ timeout: 5000 });
  });
}

export function mirScenarios(): void {
  scenario("MIR: a generic has its lens and graph, and a hover leads to any function's", async () => {
    await editor.create("generic (1).rs", RUST);
    await expectMatch(editor.lenses.first(), /^MIR: 5 blocks · 9 insts · 1 call · 0 addr ops · /);

    await clickInHover("second", "Show Details");
    await expectMatch(listing(), /i32\.load/);
    await editor.run("View: Focus First Editor Group");
    await clickInHover("second", "Show MIR");
    await expectMatch(listing(), /_0 = copy \(\(\*_1\)\.1: u32\)/);

    await editor.page.locator(".codelens-decoration a", { hasText: "MIR:" }).click();
    await expectMatch(listing(), /switchInt\(move _3\)/);
    await editor.run("irlens: Show Control-Flow Graph");
    await expectTexts(editor.webview.locator(".row:first-child").last(), ["block4 · 1 inst"]);
  });
}
