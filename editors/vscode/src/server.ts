// Starts and stops the server, keeps it told of settings and trust, and says so once when it fails.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as os from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { Client } from "./client";
import { SHOW_LOG, showError } from "./messages";
import { type Commands, STATUS_NOTIFICATION, type Status } from "./protocol";
import { SERVER_PATH, allSettings, configuredProgram } from "./settings";
import { errorText } from "./text";

export type ServerState =
  { kind: "starting" } | { kind: "running"; status: Status } | { kind: "failed"; message: string };

/** A request had no server to answer it. */
export class ServerDown extends Error {}

const RESTART = { title: "Restart Server", command: "irlens.restart" };
const OPEN_SETTING = { title: "Open Setting", command: "workbench.action.openSettings", arguments: [SERVER_PATH] };
const IDLE: Status = {
  building: 0,
  buildingUris: [],
  stale: [],
  pinned: [],
  problems: [],
  needsTrust: false,
  targets: [],
};
const START_TIMEOUT_MS = 60_000;

interface Session {
  child: ChildProcess;
  client: Client;
}

export class Server implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<ServerState>();
  readonly onDidChangeState = this.#changed.event;
  readonly #lensesChanged = new vscode.EventEmitter<void>();
  /** The server has new numbers that no edit accounts for, as after a build. */
  readonly onDidChangeLenses = this.#lensesChanged.event;
  readonly #listeners: vscode.Disposable[];
  #state: ServerState = { kind: "starting" };
  #session: Session | undefined;
  /** Starts and stops take turns on this. It never rejects. */
  #turn = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const logFailure = (error: unknown) => log.warn(errorText(error));
    this.#listeners = [
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.execute("irlens.trust", []).catch(logFailure)),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration(SERVER_PATH)) void this.restart();
        else if (event.affectsConfiguration("irlens")) this.#sendSettings().catch(logFailure);
      }),
    ];
  }

  get state(): ServerState {
    return this.#state;
  }

  get program(): string {
    const bundled = process.platform === "win32" ? "server/irlens.exe" : "server/irlens";
    return configuredProgram() ?? this.context.asAbsolutePath(bundled);
  }

  restart(): Promise<void> {
    // A server that never answers `initialize` would hold up its own replacement.
    if (this.#state.kind === "starting") void this.#endSession();
    return (this.#turn = this.stop().then(() => this.#start()));
  }

  stop(): Promise<void> {
    return (this.#turn = this.#turn.then(() => this.#endSession()));
  }

  /** Waits for a server that is starting. */
  async execute<Name extends keyof Commands>(
    command: Name,
    args: Commands[Name]["arguments"],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name]["result"]> {
    const client = await this.#runningClient();
    try {
      const result: unknown = await client.sendRequest(
        lsp.ExecuteCommandRequest.type,
        { command, arguments: args },
        token,
      );
      return result;
    } catch (error) {
      throw client === this.#session?.client ? error : this.#down();
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.#changed, this.#lensesChanged, ...this.#listeners).dispose();
  }

  async #runningClient(): Promise<Client> {
    for (let awaited; awaited !== this.#turn;) await (awaited = this.#turn);
    if (!this.#session) throw this.#down();
    return this.#session.client;
  }

  #down(): ServerDown {
    return new ServerDown(this.#state.kind === "failed" ? this.#state.message : "The irlens server was stopped.");
  }

  async #sendSettings(): Promise<void> {
    const client = await this.#runningClient();
    await client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings: { irlens: allSettings() } });
  }

  async #start(): Promise<void> {
    this.#setState({ kind: "starting" });
    this.log.info(`Starting ${this.program}`);
    let session: Session | undefined;
    try {
      // Not in the workspace: Windows would look for the program there first.
      const child = spawn(this.program, ["serve", "--stdio"], { cwd: os.homedir(), windowsHide: true });
      await once(child, "spawn");
      child.on("exit", (code, signal) => this.log.info(`The server ended with ${signal ?? `status ${String(code)}`}`));
      const client: Client = new Client(child, this.log, {
        closed: () => this.#closed(client),
        lensesChanged: () => this.#lensesChanged.fire(),
      });
      this.#session = session = { child, client };
      client.onNotification(STATUS_NOTIFICATION, (status) => {
        if (this.#session === session) this.#setState({ kind: "running", status: { ...IDLE, ...status } });
      });
      await started(session);
      if (this.#state.kind === "starting") this.#setState({ kind: "running", status: IDLE });
    } catch (error) {
      this.log.error(errorText(error));
      if (this.#session === session) this.#fail(this.#startFailure(error), [OPEN_SETTING, SHOW_LOG]);
    }
  }

  #startFailure(error: unknown): string {
    const missing = error instanceof Error && "code" in error && error.code === "ENOENT";
    const problem = missing
      ? `was not found at ${this.program}`
      : `at ${this.program} did not start: ${errorText(error)}`;
    const remedy = configuredProgram()
      ? `Correct the setting ${SERVER_PATH}, or clear it to use the server inside the extension.`
      : `Install the extension again, or set ${SERVER_PATH} to an irlens built for this machine.`;
    return `The irlens server ${problem.replace(/\.$/, "")}. ${remedy}`;
  }

  /** It is not restarted unasked: the open file that ended it would end the next one too. */
  #closed(client: Client): void {
    if (client !== this.#session?.client || this.#state.kind !== "running") return;
    this.#fail("The irlens server stopped unexpectedly. Restart it; if it stops again, its log may say why.", [
      RESTART,
      SHOW_LOG,
    ]);
  }

  #fail(message: string, buttons: vscode.Command[]): void {
    this.#session?.child.kill();
    this.#session = undefined;
    this.#setState({ kind: "failed", message });
    showError(message, buttons);
  }

  async #endSession(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    try {
      await session?.client.dispose();
      // The end of its input makes the server end its compilers too, which a signal would not.
      session?.child.stdin?.end();
    } catch {
      session?.child.kill();
    }
  }

  #setState(state: ServerState): void {
    this.#state = state;
    this.#changed.fire(state);
  }
}

/** Rejects if the program ends, or stays silent, in place of answering. */
function started({ child, client }: Session): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<void>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error("it does not answer")), START_TIMEOUT_MS);
    child.once("exit", () => reject(new Error("it ended without answering")));
    client
      .start()
      .then(resolve, (error: unknown) =>
        reject(new Error("it does not answer as a language server", { cause: error })),
      );
  }).finally(() => clearTimeout(timer));
}

/** `action` completes "irlens cannot". */
export async function attempt(server: Server, action: string, steps: () => Promise<void>): Promise<void> {
  const wasDown = server.state.kind === "failed";
  try {
    await steps();
  } catch (error) {
    if (!(error instanceof ServerDown)) showError(`irlens cannot ${action}: ${errorText(error)}`);
    // A server that went down during this request has just had its message.
    else if (wasDown) showError(error.message, [RESTART]);
  }
}
