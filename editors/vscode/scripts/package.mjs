// Builds a .vsix with the server inside.
// Usage: npm run package -- [--server BINARY] [--target VSCODE_PLATFORM] [--out FILE] [--server-licences FILE]

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.dirname(import.meta.dirname);
const repository = path.resolve(extension, "../..");

const { values: options } = parseArgs({
  options: {
    server: { type: "string" },
    target: { type: "string" },
    out: { type: "string" },
    "server-licences": { type: "string" },
  },
});
const target = options.target ?? hostTarget();
const server = options.server ? fromCaller(options.server) : buildServer();
const out = options.out ? fromCaller(options.out) : path.join(extension, "irlens.vsix");

// A folder of its own holds exactly what is to be shipped.
const stage = fs.mkdtempSync(path.join(os.tmpdir(), "irlens-vsix-"));
try {
  for (const name of ["package.json", "README.md", "languages", "walkthrough"]) {
    fs.cpSync(path.join(extension, name), path.join(stage, name), { recursive: true });
  }
  fs.cpSync(path.join(extension, "../samples"), path.join(stage, "samples"), { recursive: true });
  const program = path.join(stage, "server", target.startsWith("win32") ? "irlens.exe" : "irlens");
  fs.cpSync(server, program, { dereference: true });
  fs.chmodSync(program, 0o755);
  fs.writeFileSync(path.join(stage, "LICENSE.txt"), licences(await bundle(stage)));
  if (options["server-licences"]) {
    fs.cpSync(fromCaller(options["server-licences"]), path.join(stage, "server", "THIRD-PARTY-LICENSES.txt"));
  }
  fs.writeFileSync(path.join(stage, ".vscodeignore"), "");
  await createVSIX({ cwd: stage, packagePath: out, target, dependencies: false, allowMissingRepository: true });
} finally {
  fs.rmSync(stage, { recursive: true });
}

/** npm runs scripts in the package's folder, wherever it was called. @param {string} file */
function fromCaller(file) {
  return path.resolve(process.env.INIT_CWD ?? ".", file);
}

/** With a target, VS Code refuses the package on a platform where its server would not run. */
function hostTarget() {
  const system = fs.existsSync("/etc/alpine-release") ? "alpine" : process.platform;
  return `${system}-${process.arch === "arm" ? "armhf" : process.arch}`;
}

/** Cargo is asked where it put the program, since its configuration may move that. */
function buildServer() {
  const command = ["build", "--release", "--locked", "--bin", "irlens", "--message-format=json-render-diagnostics"];
  const output = execFileSync("cargo", command, {
    cwd: repository,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Infinity,
  });
  for (const line of output.trim().split("\n")) {
    /** @type {unknown} */
    const message = JSON.parse(line);
    const { executable } = /** @type {{ executable?: string | null }} */ (message);
    if (executable) return executable;
  }
  throw new Error("cargo built no program");
}

/** Returns the folders of the packages that went into the bundle. @param {string} folder */
async function bundle(folder) {
  const common = { absWorkingDir: extension, outdir: path.join(folder, "dist"), bundle: true };
  const host = await build({
    ...common,
    entryPoints: { extension: "src/extension.ts", "layout-thread": "src/graph/layout-thread.ts" },
    platform: "node",
    target: "node20",
    external: ["vscode"],
    metafile: true,
  });
  const page = await build({
    ...common,
    entryPoints: {
      "graph-page": "src/graph/page/main.ts",
      "graph-style": "src/graph/page/style.css",
      "graph-body": "src/graph/page/body.html",
    },
    loader: { ".html": "copy" },
    target: "chrome122",
    metafile: true,
  });
  const inputs = Object.keys({ ...host.metafile.inputs, ...page.metafile.inputs });
  const packageOf = (/** @type {string} */ input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [];
  return [...new Set(inputs.flatMap(packageOf))].sort();
}

/** @param {string[]} packages */
function licences(packages) {
  /** @param {string} folder */
  const texts = (folder) =>
    fs
      .readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => fs.readFileSync(path.join(folder, name), "utf8"));
  const bundled = packages.flatMap((folder) => [
    `----- Bundled: ${folder.replace(/^.*node_modules\//, "")} -----`,
    ...texts(path.join(extension, folder)),
  ]);
  return ["irlens is licensed under MIT OR Apache-2.0, at your option.", ...texts(repository), ...bundled].join("\n\n");
}
