// The commands that run a file or load a profile. Nothing else starts a run.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { BINARY_EDITORS } from "../binary-editor";
import { DOCUMENTS } from "../client";
import { functionIn, targetOf } from "../listing";
import type { ListingUpdates } from "../listing-updates";
import { MANAGE_TRUST, showInformation } from "../messages";
import type { FunctionTarget, RunRequest, RunResult } from "../protocol";
import { type Server, ServerDown, attempt } from "../server";
import { errorText, fileName, notificationText } from "../text";
import { askForRun } from "./questions";
import { RunResults, SHOW_RESULTS } from "./results";
import { joinWords } from "./words";

const LAST_RUN = "lastRun";

export class RunCommands implements vscode.Disposable {
  readonly #results = new RunResults();
  readonly #commands: vscode.Disposable[];
  #underWay: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly server: Server,
    private readonly listings: ListingUpdates,
    private readonly memory: vscode.Memento,
  ) {
    const register = vscode.commands.registerCommand;
    const trusted = (action: string, steps: (file?: vscode.Uri) => Promise<void>) => async (file: unknown) => {
      if (vscode.workspace.isTrusted) {
        await attempt(server, action, () => steps(file instanceof vscode.Uri ? file : undefined));
      } else showInformation("irlens runs code and loads profiles only in a trusted workspace.", [MANAGE_TRUST]);
    };
    this.#commands = [
      register(
        "irlens.run",
        trusted("run this file", (file) => this.#askAndRun(file)),
      ),
      register(
        "irlens.runAgain",
        trusted("run it again", () => this.#runAgain()),
      ),
      register(
        "irlens.loadProfile",
        trusted("load the profile", (file) => this.#loadProfile(file)),
      ),
      register("irlens.clearRuns", () => attempt(server, "clear the executed counts", () => this.#clear())),
      register(SHOW_RESULTS.command, () => this.#results.reveal()),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(this.#results, ...this.#commands).dispose();
  }

  async #askAndRun(file = activeFile()): Promise<void> {
    if (!file) {
      showInformation("Open a WebAssembly, Rust, C or C++ file to run it.");
      return;
    }
    const targets = await this.server.execute("irlens.runTargets", [
      { uri: file.toString(), at: activeFunction(file) },
    ]);
    if (targets.length === 0) {
      const { state } = this.server;
      const isBuilding = state.kind === "running" && state.status.building > 0;
      const reason = isBuilding ? "Try again once it is built." : "It has no main and no function to call.";
      showInformation(`There is nothing to run in ${fileName(file.path)}. ${reason}`);
      return;
    }
    const request = await askForRun(this.memory, file, targets);
    if (request) await this.#run(request);
  }

  async #runAgain(): Promise<void> {
    const request = this.memory.get<RunRequest>(LAST_RUN);
    if (request) await this.#run(request);
    else showInformation("Nothing has been run yet.", [{ title: "Run with Counts", command: "irlens.run" }]);
  }

  async #run(request: RunRequest): Promise<void> {
    await this.memory.update(LAST_RUN, request);
    const name = fileName(vscode.Uri.parse(request.uri).path);
    const subject = request.invoke === undefined ? name : `${request.invoke} in ${name}`;
    const title = `Run of ${subject}${request.args.length > 0 ? ` with ${joinWords(request.args)}` : ""}`;
    await this.#count(title, `run ${subject}`, (token) => this.server.execute("irlens.run", [request], token));
  }

  async #loadProfile(given?: vscode.Uri): Promise<void> {
    const uri = activeFile()?.toString();
    const profile = given ?? (await chooseProfile());
    if (!profile) return;
    const name = fileName(profile.path);
    await this.#count(`Profile ${name}`, `load ${name}`, (token) =>
      this.server.execute("irlens.loadProfile", [{ profile: profile.toString(), uri }], token),
    );
  }

  /** One at a time, so that a slow run cannot put its counts over those of a later one. */
  async #count(title: string, action: string, request: (token: vscode.CancellationToken) => Promise<RunResult>) {
    this.#underWay?.cancel();
    const underWay = (this.#underWay = new vscode.CancellationTokenSource());
    const { token } = underWay;
    // The server's own progress goes to the status bar, where its cancel button is out of sight.
    const progress = {
      location: vscode.ProgressLocation.Notification,
      title: notificationText(title),
      cancellable: true,
    };
    try {
      const result = await vscode.window.withProgress(progress, (_, button) => {
        button.onCancellationRequested(() => underWay.cancel());
        // The notification goes with the cancellation, however long the server takes to answer that.
        const cancelled = new Promise<undefined>((resolve) => token.onCancellationRequested(() => resolve(undefined)));
        return Promise.race([request(token), cancelled]);
      });
      if (result && !token.isCancellationRequested) this.#results.show(title, result);
      this.listings.renewAll();
    } catch (error) {
      if (error instanceof ServerDown) throw error;
      const wasCancelled = error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
      if (wasCancelled || token.isCancellationRequested) return;
      this.#results.showFailure(title, `irlens cannot ${action}: ${errorText(error)}`);
    }
  }

  async #clear(): Promise<void> {
    this.#underWay?.cancel();
    await this.server.execute("irlens.clearRuns", []);
    this.#results.clear();
    this.listings.renewAll();
  }
}

/** By the tab, since the active editor may be the output's. A listing stands for its function's file. */
function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputCustom) return BINARY_EDITORS.includes(input.viewType) ? input.uri : undefined;
  const uri = input instanceof vscode.TabInputText ? input.uri : vscode.window.activeTextEditor?.document.uri;
  const listed = uri && targetOf(uri);
  if (listed) return vscode.Uri.parse(listed.uri);
  const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri?.toString());
  return document && vscode.languages.match(DOCUMENTS, document) > 0 ? uri : undefined;
}

/** That of the active listing, or the one at the cursor, if it is in this file. */
function activeFunction(file: vscode.Uri): FunctionTarget | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const target = functionIn(editor);
  return vscode.Uri.parse(target.uri).toString() === file.toString() ? target : undefined;
}

async function chooseProfile(): Promise<vscode.Uri | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: "Load a profile of an instrumented module",
    openLabel: "Load",
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return chosen?.[0];
}
