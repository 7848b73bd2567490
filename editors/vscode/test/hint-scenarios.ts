// The hints at the ends of lines. They need a trusted workspace.

import { editor, scenario } from "./scenario";
import { expectMatch } from "./support";

const INDEXED = `#[inline(never)]
pub fn total(cells: &[u32], length: usize) -> u32 {
    let mut sum = 0;
    for at in 0..length { sum += cells[at * 2]; }
    sum
}
`;

export function hintScenarios(): void {
  scenario("hints: a bounds check shows on its line, and goes when the loop is rewritten", async () => {
    await editor.create("total.rs", INDEXED);
    const loop = editor.page.locator(".editor-group-container.active .view-line", { hasText: "+=" });
    await expectMatch(loop, /\}\sbounds check/);
    await expectMatch(editor.lenses, /· 1 bounds check/);
    await editor.word("bounds").hover({ position: { x: 16, y: 6 } });
    await expectMatch(editor.page.locator(".monaco-hover:visible"), /panic_bounds_check/);

    await editor.page.mouse.move(0, 0);
    await editor.page.keyboard.press("Escape");
    await editor.word("for").click();
    await editor.page.keyboard.press("Home");
    await editor.page.keyboard.press("Shift+End");
    await editor.page.keyboard.insertText("for cell in cells.iter().take(length) { sum += cell; }");
    await expectMatch(loop, /sum \+= cell; \}(?!.*(stale|bounds check))/);
    await expectMatch(editor.lenses, /^(?!.*(stale|· 1 bounds check( ·|$))).* insts/);
  });
}
