// A code-server with the packaged extension installed, and a browser that uses it as a person would.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import type { Browser, FrameLocator, Locator, Page } from "playwright-core";

import { PATIENCE_MS, environment, eventually, expectMatch, launchBrowser, writeFiles } from "./support";

/** For the commands that tidy up after each scenario. The palette takes many times as long as a key. */
const TIDYING_KEYS = {
  "workbench.action.revertAndCloseActiveEditor": "F6",
  "notifications.clearAll": "F7",
  "workbench.action.closePanel": "F8",
};
/** A key is lost while a webview takes the focus, so it is pressed again after this long. */
const KEY_MS = 2000;

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
  "editor.minimap.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "editor.quickSuggestions": { other: false },
  // Whether a build is slow enough for one would depend on the load of the machine.
  "irlens.build.preview": false,
  // The browser draws without a GPU, so each of these costs time.
  "editor.cursorBlinking": "solid",
  "breadcrumbs.enabled": false,
  "explorer.autoReveal": false,
};

export class Editor {
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "irlens-vscode-")));
  readonly workspace = path.join(this.home, "my café");
  #codeServer: ChildProcess | undefined;
  #browser: Browser | undefined;
  #page: Page | undefined;

  get page(): Page {
    assert.ok(this.#page, "the editor did not start");
    return this.#page;
  }

  get lenses(): Locator {
    return this.page.locator(".editor-group-container.active .codelens-decoration a");
  }

  get status(): Locator {
    return this.page.locator(".statusbar-item[id$='irlens.status']");
  }

  get target(): Locator {
    return this.page.locator(".statusbar-item[id$='irlens.target']");
  }

  get notifications(): Locator {
    return this.page.locator(".notifications-toasts .notification-list-item-message");
  }

  /** The lines in sight of the output channel that is open. */
  get output(): Locator {
    return this.page.locator(".part.panel .view-line");
  }

  get activeTab(): Locator {
    return this.page.locator(".editor-group-container.active .tab.active .label-name");
  }

  get webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  }

  /** The window opens in Restricted Mode. */
  async start(files: Record<string, string | Uint8Array>, settings: object = {}): Promise<void> {
    writeFiles(this.workspace, files);
    writeFiles(this.home, { "data/User/settings.json": JSON.stringify({ ...QUIET_SETTINGS, ...settings }) });
    const keys = Object.entries(TIDYING_KEYS).map(([command, key]) => ({ command, key }));
    writeFiles(this.home, { "data/User/keybindings.json": JSON.stringify(keys) });
    this.setMachineSettings({});
    const origin = await this.#startCodeServer();
    this.#browser = await launchBrowser();
    this.#page = await this.#browser.newPage({ viewport: { width: 1400, height: 900 } });
    this.#page.setDefaultTimeout(PATIENCE_MS);
    await this.#page.goto(`${origin}/?folder=${encodeURIComponent(this.workspace)}`);
    await this.#page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
  }

  async stop(): Promise<void> {
    await this.#browser?.close();
    const server = this.#codeServer;
    if (server?.pid && server.exitCode === null && server.signalCode === null) {
      // The whole group, which holds the extension host and the language server.
      process.kill(-server.pid, "SIGKILL");
      await once(server, "exit");
    }
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** All of an output channel, of which the panel draws only a few lines. VS Code keeps it in a file. */
  log(channel = "irlens"): string {
    const folder = path.join(this.home, "data/logs");
    let text = "";
    for (const file of fs.readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (file.endsWith(`${channel}.log`)) text += fs.readFileSync(path.join(folder, file), "utf8");
    }
    return text;
  }

  setWorkspaceSettings(settings: object): void {
    writeFiles(this.workspace, { ".vscode/settings.json": JSON.stringify(settings) });
  }

  setMachineSettings(settings: object): void {
    writeFiles(this.home, { "data/Machine/settings.json": JSON.stringify(settings) });
  }

  /** By its path in the workspace. */
  async open(file: string): Promise<void> {
    const { base: name, dir: folder } = path.parse(file);
    // A webview that is loading may take the focus back.
    await eventually(async () => {
      await this.#pick(path.join(this.workspace, file), name, folder);
      await this.activeTab.getByText(name).waitFor({ timeout: 5000 });
    });
  }

  /** Writes a file into the workspace, and opens it. */
  async create(file: string, text: string): Promise<void> {
    writeFiles(this.workspace, { [file]: text });
    await this.open(file);
  }

  /** Clicks a row of the list that a command has opened. */
  async choose(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .label-name").getByText(label, { exact: true }).first().click();
  }

  run(command: string): Promise<void> {
    return this.#pick(`>${command}`, command);
  }

  clearNotifications(): Promise<void> {
    return this.#pressUntilGone(TIDYING_KEYS["notifications.clearAll"], this.notifications.first());
  }

  closePanel(): Promise<void> {
    return this.#pressUntilGone(TIDYING_KEYS["workbench.action.closePanel"], this.page.locator(".part.panel"));
  }

  /** Of a notification. */
  button(name: string): Locator {
    return this.page.locator(".notifications-toasts").getByRole("button", { name });
  }

  /** A click on a notification that has just appeared is sometimes lost, so it is repeated while the button is there. */
  async cancelProgress(): Promise<void> {
    const button = this.button("Cancel");
    await button.click();
    await eventually(async () => {
      if (await button.isVisible()) await button.click({ timeout: 2000 });
      assert.equal(await button.count(), 0);
    });
  }

  /** In the active editor. */
  word(text: string): Locator {
    return this.page.locator(".editor-group-container.active .view-line span span", { hasText: text }).first();
  }

  /** Types at the end of the line that holds this word. */
  async typeAfter(word: string, text: string): Promise<void> {
    await this.word(word).click();
    await this.page.mouse.move(0, 0);
    await this.page.keyboard.press("End");
    await this.page.keyboard.type(text);
  }

  /** Hovers again until the text is there, since a hover shows what was known when it opened. */
  async expectHover(word: string, expected: RegExp): Promise<void> {
    const hover = this.page.locator(".monaco-hover:visible");
    // An open hover covers what is to be clicked next.
    const dismiss = async () => {
      await this.page.mouse.move(0, 0);
      await this.page.keyboard.press("Escape");
      await hover.filter({ hasText: /\S/ }).waitFor({ state: "hidden" });
    };
    await eventually(async () => {
      await dismiss();
      await this.word(word).hover({ position: { x: 16, y: 6 } });
      assert.match(await hover.filter({ hasText: word.replace("$", "") }).innerText({ timeout: 5000 }), expected);
    });
    await dismiss();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
  }

  async grantTrust(): Promise<void> {
    await this.run("Workspaces: Manage Workspace Trust");
    await this.page.getByRole("button", { name: /^Trust(,|$)/ }).click();
    await expectMatch(this.page.locator(".workspace-trust-title-text"), /You trust this folder/);
    const dialog = this.page.locator(".monaco-modal-editor-block");
    await dialog
      .getByRole("button", { name: /^Close/ })
      .first()
      .click();
    await dialog.waitFor({ state: "hidden" });
  }

  /** Drops unsaved changes, so that no dialog asks about them. */
  async closeEditors(): Promise<void> {
    await this.page.keyboard.press("Escape");
    const tabs = this.page.locator(".tabs-container .tab");
    await eventually(async () => {
      for (let open = await tabs.count(); open > 0; open--) {
        await tabs.last().click({ timeout: KEY_MS });
        await this.page.keyboard.press(TIDYING_KEYS["workbench.action.revertAndCloseActiveEditor"]);
        await tabs.nth(open - 1).waitFor({ state: "detached", timeout: KEY_MS });
      }
    });
  }

  /**
   * Types into the palette, which finds a file unless the text starts with `>`, and clicks a row.
   * A file's folder tells it from a recent file of the same name.
   */
  async #pick(text: string, label: string, folder = ""): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    const rows = this.page.locator(".quick-input-list .monaco-list-row", { hasText: folder });
    const row = rows.locator(".label-name").getByText(label, { exact: true }).first();
    // An editor or a webview that is still loading may take the focus, which closes the palette.
    await eventually(async () => {
      // An open palette does not learn of new commands.
      if (await input.isVisible()) await this.page.keyboard.press("Escape");
      // It opens with a list of recent files, which is quicker to draw than that of all commands.
      await this.page.keyboard.press("ControlOrMeta+p");
      await input.fill(text, { timeout: 5000 });
      await row.click({ timeout: 5000 });
    });
  }

  #pressUntilGone(key: string, element: Locator): Promise<void> {
    return eventually(async () => {
      await this.page.keyboard.press(key);
      await element.waitFor({ state: "hidden", timeout: KEY_MS });
    });
  }

  /** Returns its address. */
  async #startCodeServer(): Promise<string> {
    const folders = [
      "--user-data-dir",
      path.join(this.home, "data"),
      "--extensions-dir",
      path.join(this.home, "extensions"),
    ];
    const command = [environment("CODE_SERVER_ENTRY"), "--config", path.join(this.home, "config.yaml"), ...folders];
    const env = {
      ...process.env,
      EXTENSIONS_GALLERY: "{}",
      IRLENS_CACHE_DIR: path.join(this.home, "cache"),
      XDG_DATA_HOME: path.join(this.home, "share"),
      TMPDIR: this.home,
    };
    execFileSync(process.execPath, [...command, "--install-extension", environment("IRLENS_VSIX")], { env });
    const options = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const server = spawn(process.execPath, [...command, ...options.split(" ")], { env, detached: true });
    this.#codeServer = server;
    // A group of its own does not get the terminal's interrupt.
    for (const signal of ["SIGINT", "SIGTERM"])
      process.once(signal, () => void this.stop().finally(() => process.exit(1)));
    let output = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (output += String(chunk)));
    return eventually(() => {
      const origin = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      assert.ok(origin, `code-server did not start:\n${output}`);
      return origin;
    });
  }
}
