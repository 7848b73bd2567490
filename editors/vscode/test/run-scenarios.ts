// Runs, profiles, and what becomes of their counts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { editor, scenario } from "./scenario";
import { binaryExporting, environment, eventually, expectMatch, expectTexts, textsOf, writeFiles } from "./support";

const STEPS = `(module
  (func $spin (export "spin") (loop (br 0)))
  (func $steps (export "count_steps") (param $left i32) (result i32)
    (if (i32.eqz (local.get $left)) (then unreachable))
    (loop $again
      (br_if $again
        (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (local.get $left)))
`;
const ECHO = `#include <stdio.h>
int main(int count, char **words) {
  for (int i = 1; i < count; i++) printf("\\033[31m<%s>\\n", words[i]);
  return 0;
}
`;
const LINK_NAME = "[a](command:irlens.restart)";

const groups = () => editor.page.locator(".editor-group-container");
const sourceLenses = () => groups().first().locator(".codelens-decoration a");
const listing = () => groups().nth(1).locator(".view-line");
const output = () => editor.page.locator(".part.panel .view-line");
const question = () => editor.page.locator(".quick-input-widget");
const input = () => question().locator(".quick-input-box input");
const toasts = () => editor.page.locator(".notifications-toasts");

async function answer(prompt: RegExp, text: string): Promise<void> {
  await expectMatch(question().locator(".quick-input-message"), prompt);
  await input().fill(text);
  await input().press("Enter");
}

async function choose(label: string): Promise<void> {
  await question().locator(".label-name", { hasText: label }).click();
}

async function takeNotification(severity: "info" | "warning" | "error", expected: RegExp): Promise<void> {
  await expectMatch(editor.notifications, expected);
  await toasts().locator(`.codicon-${severity}`).first().waitFor();
  assert.equal(await editor.notifications.locator("a").count(), 0);
  await editor.clearNotifications();
}

/** For the scenario in Restricted Mode. */
export async function expectRunRefused(): Promise<void> {
  await editor.run("irlens: Run with Counts");
  await takeNotification("info", /^irlens runs code and loads profiles only in a trusted workspace\.$/);
}

export function runScenarios(): void {
  scenario("run: counts a function, marks its open listing and graph, and unmarks them on an edit", async () => {
    await editor.create("steps.wat", STEPS);
    await expectMatch(editor.lenses.last(), /^\d+ blocks/);
    await editor.word("$again").click();
    await editor.run("irlens: Show Function at Cursor");
    await expectMatch(listing(), /^block0/m);
    await groups().first().getByText("i32.sub").click();
    await editor.run("irlens: Run with Counts");
    await expectMatch(question().locator(".monaco-list-row.focused"), /^count_steps\s*\(i32\) -> i32/);
    await input().press("Enter");
    await answer(/^Arguments of count_steps \(i32\) -> i32/, "'1000");
    await answer(/quote ' is not closed/, "'1000'");
    await takeNotification("info", /^steps\.wat executed 2,001 insts in 1 function\. It returned 0\.$/);
    await expectMatch(sourceLenses(), /ran 0×\n.* · ran 1× · 2,?001 executed$/);
    await expectMatch(listing(), /;; ran 1,000× · 2,000 executed {2}◆ hot$/m);
    const colourOf = (text: RegExp) => listing().locator("span span", { hasText: text }).first().getAttribute("class");
    await eventually(async () => assert.notEqual(await colourOf(/◆/), await colourOf(/^;;/)));

    await groups().nth(1).getByText("Show control-flow graph").click();
    await expectTexts(editor.webview.locator(".hot .row:nth-child(2)"), ["ran 1,000× · 2,000 executed  ◆ hot"]);
    await expectTexts(editor.webview.locator(".never-ran .row:nth-child(2)"), ["never ran"]);

    // New lines above it, so that the views must keep to their function.
    await groups().first().getByText("module").click();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.type("\n\n\n\n");
    await expectMatch(sourceLenses(), /2,?001 executed · stale run$/);
    await expectMatch(editor.webview.locator("#caveat"), /older text/);
    await expectMatch(editor.webview.locator("#name"), /^steps · /);
    await editor.webview.locator(".block").first().waitFor();
    assert.equal(await editor.webview.locator(".counted").count(), 0);

    await editor.run("irlens: Run Again");
    await takeNotification("info", /executed 2,001 insts/);
    await editor.webview.locator(".hot").waitFor();
    await editor.webview.getByRole("button", { name: "Listing" }).click();
    await expectMatch(listing(), /◆ hot/);
    await editor.run("irlens: Clear Executed Counts");
    await eventually(async () => {
      assert.doesNotMatch([...(await textsOf(sourceLenses())), ...(await textsOf(listing()))].join(), /\bran\b|◆/);
    });
  });

  async function cancelRun(): Promise<void> {
    await editor.cancelProgress();
    await expectTexts(editor.notifications, []);
  }

  scenario("run: remembers arguments, warns of a trap, shows an error, and is cancelled in silence", async () => {
    await editor.open("steps.wat");
    await editor.run("irlens: Run with Counts");
    await choose("count_steps");
    await eventually(async () => assert.equal(await input().inputValue(), "'1000'"));
    await answer(/^Arguments/, "many");
    await takeNotification("error", /^irlens cannot run count_steps in steps\.wat: .*many/);

    await editor.run("irlens: Run with Counts");
    await choose("spin");
    await cancelRun();
    for (let again = 0; again < 2; again++) {
      await editor.run("irlens: Run Again");
      await cancelRun();
    }

    await editor.run("irlens: Run with Counts");
    await choose("count_steps");
    await answer(/^Arguments/, "0");
    await takeNotification("warning", /^steps\.wat executed [^\n]* Partial: [^\n]*unreachable[^\n]*$/);
    await expectMatch(editor.lenses.last(), /partial run$/);
  });

  scenario("run: starts at the function of a listing, and wants all its arguments", async () => {
    await editor.open("steps.wat");
    await expectMatch(editor.lenses.last(), /^\d+ blocks/);
    await editor.lenses.last().click();
    await listing().first().click();
    await editor.run("irlens: Run with Counts");
    await expectMatch(question().locator(".monaco-list-row.focused"), /^count_steps/);
    await input().press("Enter");
    await answer(/^Arguments/, "");
    await answer(/it takes 1 argument\./, "3");
    await takeNotification("info", /^steps\.wat executed 7 insts/);
  });

  scenario("run: gives a C program its arguments, and shows its output as plain text", async () => {
    await editor.create("echo.c", ECHO);
    await expectMatch(editor.lenses, /^\d+ blocks/);
    await editor.run("irlens: Run with Counts");
    await answer(/^Arguments of echo\.c/, `"two words" three`);
    await takeNotification("info", /^echo\.c executed [\d,]+ insts/);
    await expectMatch(output(), /^\\x1b\[31m<two words>$/m);
    await expectMatch(editor.lenses, / · ran 1× · \d+ executed$/);
    await editor.closePanel();
  });

  scenario("run: runs a binary from its page, and loads a profile of it", async () => {
    writeFiles(editor.workspace, { "plain.wasm": binaryExporting(LINK_NAME) });
    const [plain, counting] = [path.join(editor.workspace, "plain.wasm"), path.join(editor.home, "counting.wasm")];
    execFileSync(environment("IRLENS_SERVER"), ["instrument", plain, "-o", counting], { stdio: "pipe" });
    const { instance } = await WebAssembly.instantiate(fs.readFileSync(counting));
    const call = (name: string, word?: number) => (instance.exports[name] as (word?: number) => bigint)(word);
    for (let calls = 0; calls < 3; calls++) call(LINK_NAME);
    const words = Array.from({ length: Number(call("irlens_profile", 0)) }, (_, at) => call("irlens_profile", at));
    await editor.create("three.profile", words.join("\n"));

    await editor.open("plain.wasm");
    await editor.webview.locator("#table-body .name").click();
    await expectMatch(listing(), /^block0/m);
    await groups().first().locator(".tab", { hasText: "plain.wasm" }).click();
    await editor.run("irlens: Run with Counts");
    await expectMatch(listing(), /ran 1×/);
    await toasts().getByRole("button", { name: "Show Details" }).click();
    await expectMatch(output(), /^Run of \[a\]\(command:irlens\.restart\) in plain\.wasm, at /m);
    await editor.closePanel();

    await editor.run("irlens: Load Profile…");
    await choose("three.profile");
    await takeNotification("info", /^plain\.wasm executed 0 insts in 1 function/);
    await expectMatch(listing(), /ran 3×/);

    // Nothing tells when the watcher is ready, so the file is written until it is noticed.
    await eventually(async () => {
      writeFiles(editor.workspace, { "plain.wasm": binaryExporting("rebuilt") });
      await listing()
        .getByText(/may\sno\slonger\shold/)
        .waitFor({ timeout: 5000 });
    });
    assert.doesNotMatch((await textsOf(listing())).join(), /ran 3×/);
  });
}
