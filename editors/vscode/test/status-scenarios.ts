// The status bar item, which speaks of the active file. These need a trusted workspace.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { editor, scenario } from "./scenario";
import { eventually, expectMatch, expectTexts, writeFiles } from "./support";

const C = "int twice(int a) {\n  return a * 2;\n}\n";
const LOST_PIN = /^The pinned baseline of \d+ files? was lost[^\n]*$/;

function expectStatus(text: string): Promise<void> {
  return expectTexts(editor.status, [text]);
}

function expectColour(colour: "none" | "warning" | "error"): Promise<void> {
  return eventually(async () => {
    const classes = (await editor.status.getAttribute("class")) ?? "";
    assert.equal(/(warning|error)-kind/.exec(classes)?.[1] ?? "none", colour);
  });
}

/** Writes a C file into a folder whose compiler never answers. */
function writeHangingProject(folder: string, timeoutSeconds: number): void {
  const compiler = path.join(editor.home, "hanging-clang");
  fs.writeFileSync(compiler, "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
  const settings = `build_timeout = ${timeoutSeconds}\nclang.path = ${JSON.stringify(compiler)}\n`;
  writeFiles(editor.workspace, { [`${folder}/irlens.toml`]: settings, [`${folder}/${folder}.c`]: C });
}

async function pin(): Promise<void> {
  await editor.run("irlens: Pin Baseline");
  await expectStatus("irlens: pinned");
  await editor.clearNotifications();
}

export function statusScenarios(): void {
  scenario("status: says that a first build failed, and leads to the compiler's error", async () => {
    writeFiles(editor.workspace, { "faulty.h": "// A header.\n#error [click](command:irlens.restart)\n" });
    await editor.create("faulty.c", `#include "faulty.h"\n${C}`);
    await expectStatus("irlens: build failed");
    await expectColour("error");
    await editor.status.click();
    await expectMatch(editor.notifications, /faulty\.h:2: \[click\] \(command:irlens\.restart\)$/);
    assert.equal(await editor.notifications.locator("a").count(), 0);
    await editor.button("Go to Error").click();
    await expectTexts(editor.activeTab, ["faulty.h"]);
    await expectMatch(editor.page.locator("[id='status.editor.selection']"), /^Ln 2,/);
  });

  scenario("status: has no colour for an error that leaves the last numbers standing", async () => {
    await editor.create("typing.c", C);
    await expectMatch(editor.lenses, /^2 blocks/);
    // One key, so that no build meets a half-typed text with another error.
    await editor.typeAfter("return", "x");
    await expectStatus("irlens: stale, build failed");
    await expectColour("none");
    await editor.status.click();
    await expectMatch(editor.notifications, /typing\.c:2: use of undeclared identifier 'x'/);
    await editor.clearNotifications();
  });

  scenario("status: says that a first build timed out", async () => {
    writeHangingProject("slow", 1);
    await editor.open("slow/slow.c");
    await expectStatus("irlens: build timed out");
    await expectColour("error");
    await editor.status.click();
    await expectMatch(editor.notifications, /`build_timeout` in irlens\.toml/);
    await editor.clearNotifications();
  });

  scenario("status: is the active file's while a Rust tab lacks its target", async () => {
    writeFiles(editor.workspace, {
      "crate/Cargo.toml": '[package]\nname = "lacking"\nversion = "0.1.0"\nedition = "2021"\n',
      // No library is distributed for this target, so no machine has one.
      "crate/irlens.toml": 'cargo.target = "wasm64-unknown-unknown"\n',
      "crate/src/lib.rs": "pub fn one() -> i32 {\n    1\n}\n",
    });
    await editor.open("crate/src/lib.rs");
    await expectMatch(editor.status, /^irlens: no .*target$/);
    await expectColour("warning");
    await editor.clearNotifications();

    await editor.create("healthy.c", C);
    await expectMatch(editor.lenses, /^2 blocks/);
    await expectStatus("irlens");
    await expectColour("none");
    await editor.page.locator(".tabs-container .tab", { hasText: "lib.rs" }).click();
    await expectColour("warning");
  });

  scenario("status: is the active file's while another one builds", async () => {
    writeHangingProject("held", 600);
    await editor.open("held/held.c");
    await expectStatus("irlens: building");
    await editor.create("idle.wat", "(module (func $idle))\n");
    await expectMatch(editor.lenses, /^2 blocks/);
    await expectStatus("irlens");
  });

  scenario("status: shows a pin, and its loss by a restart or a reload is said once", async () => {
    await editor.create("kept.wat", "(module\n  (func $kept)\n)\n");
    await expectMatch(editor.lenses, /^2 blocks/);
    await pin();
    await editor.run("irlens: Restart Server");
    await expectMatch(editor.notifications, LOST_PIN);
    await expectStatus("irlens");
    await editor.clearNotifications();

    await pin();
    await editor.reload();
    await expectMatch(editor.notifications, LOST_PIN);
    await expectStatus("irlens");

    await pin();
    await editor.run("irlens: Unpin Baseline");
    await expectStatus("irlens");
    await editor.clearNotifications();
    await editor.run("irlens: Restart Server");
    await editor.typeAfter("$kept", " (func $later)");
    await expectMatch(editor.lenses, /· new$/);
    await expectTexts(editor.notifications, []);
  });
}
