// Prints the licences of the crates that are linked into the program on this platform.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: Infinity });

const host = run("rustc", "--print", "host-tuple").trim();
const { packages } = JSON.parse(run("cargo", "metadata", "--locked", "--format-version=1", `--filter-platform=${host}`));
const tree = run("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none");
const linked = new Set(tree.split(/\r?\n/).map((line) => line.split(" ", 2).join(" ")));

// Many crates carry the same text, which is printed once.
const cratesByText = new Map();
for (const { name, version, license, source, manifest_path } of packages) {
  if (!source || !linked.has(`${name} v${version}`)) continue;
  const folder = path.dirname(manifest_path);
  const texts = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
    .map((entry) => fs.readFileSync(path.join(folder, entry.name), "utf8").trim());
  for (const text of new Set(texts.length > 0 ? texts : ["These crates name their licence but do not carry its text."])) {
    cratesByText.set(text, [...(cratesByText.get(text) ?? []), `${name} ${version} (${license ?? "see the text"})`]);
  }
}
for (const [text, crates] of cratesByText) {
  console.log(`----- Linked into irlens -----\n${crates.join("\n")}\n\n${text}\n`);
}
