// The page of a linked Rust program with debug information, from `irlens size` and from `irlens report`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";

import {
  SCREENS,
  clickTile,
  crumbs,
  expectNothingCutOff,
  folder,
  irlens,
  itemTileNames,
  names,
  page,
  show,
  useBrowser,
} from "./page";
import { expectMatch, expectTexts, textsOf, writeFiles } from "./support";

const FILES = {
  "main.rs": `mod tables;

fn main() {
    println!("{}", tables::look_up(std::env::args().count()));
}
`,
  "tables.rs": `pub static SQUARES: [u32; 50_000] = [7; 50_000];

#[inline(never)]
pub fn look_up(index: usize) -> u32 {
    std::hint::black_box(&SQUARES)[index % 50_000]
}
`,
};

const numberIn = (text = "") => Number(text.replace(/\D/g, ""));
let sizePage: string;

describe("the page of a linked file", () => {
  useBrowser();
  before(() => {
    writeFiles(folder, FILES);
    execFileSync("rustc", ["-O", "-g", "main.rs", "-o", "app", "--crate-name", "app"], { cwd: folder });
    sizePage = irlens(folder, ["size", "app", "--format", "html"]);
  });

  it("accounts for every byte, and says what it hides", async () => {
    await show(sizePage);
    const bytes = fs.statSync(path.join(folder, "app")).size;
    assert.equal(numberIn((await textsOf(page.locator("#totals strong")))[0]), bytes);
    const kinds = await textsOf(page.locator("#kinds button"));
    assert.equal(
      kinds.map((text) => numberIn(text)).reduce((a, b) => a + b),
      bytes,
    );
    await expectMatch(page.locator("#kinds [aria-pressed=false]"), /^debug /);
    await expectMatch(page.locator("#matches"), /bytes \(\d+\.\d%\)$/);
    await page.locator("#kinds [aria-pressed=false]").click();
    await expectTexts(page.locator("#matches"), [""]);

    await page.getByRole("button", { name: "List groups" }).click();
    for (const grouping of ["cause", "file"]) {
      await page.getByLabel("Grouping").selectOption(grouping);
      const rows = await textsOf(page.locator("#table-body .bar"));
      assert.equal(
        rows.map((text) => numberIn(text)).reduce((a, b) => a + b),
        bytes,
        grouping,
      );
    }
  });

  it("walks from a crate to its data, and says why that is there", async () => {
    await show(sizePage);
    await clickTile("app");
    await expectTexts(crumbs(), ["app", "app"]);
    await clickTile("tables.rs");
    await expectTexts(names(), ["app::tables::SQUARES", "app::tables::look_up"]);
    await clickTile("app::tables::SQUARES");
    await expectMatch(page.locator("#details"), /^app::tables::SQUARES\s*tables\.rs:1\s*200,000 bytes/);
    const steps = page.locator(".chain li");
    await expectMatch(
      steps,
      /calls app::tables::look_up at main\.rs:4\nrefers to app::tables::SQUARES at tables\.rs:5$/,
    );

    await steps.getByRole("button", { name: "app::tables::look_up" }).click();
    const [own] = await textsOf(page.locator("#details .numbers strong"));
    const [retained] = await textsOf(page.locator(".retained strong"));
    assert.equal(numberIn(retained), numberIn(own) + 200_000);
  });

  it("shows and searches the origins of a report's functions", async () => {
    await show(irlens(folder, ["report", "app", "--format", "html"]));
    await page.getByRole("searchbox").fill("tables.rs app::");
    await expectTexts(names(), ["app::tables::look_up"]);
    await expectTexts(page.locator("#table-body .location"), ["tables.rs:4"]);
    await names().click();
    await expectMatch(page.locator(".chain li"), /app::main\ncalls app::tables::look_up at main\.rs:4$/);

    await page.getByRole("button", { name: "Size of app" }).click();
    assert.ok((await itemTileNames()).includes("app::tables::SQUARES"));
  });

  for (const [screen, size] of Object.entries(SCREENS)) {
    it(`fits its screen: ${screen}`, async () => {
      await page.setViewportSize(size);
      await show(sizePage);
      await names().first().click();
      await expectMatch(page.locator("#details h3"), /Why it is there/);
      const shown = await textsOf(names());
      assert.equal(new Set(shown).size, shown.length);
      await expectNothingCutOff();
    });
  }
});
