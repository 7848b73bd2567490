// The language client for one server process.

import type { ChildProcess } from "node:child_process";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { withLinks } from "./hover-links";
import { SHOW_LOG, showError, showInformation, showWarning } from "./messages";
import { copyServerLog } from "./server-log";
import { allSettings } from "./settings";
import { applyAndSave } from "./settings-file";
import { labelText, notificationText } from "./text";
import { noteLenses } from "./walkthrough";

/** Other schemes, such as `git:`, show old copies of a file, which no build knows. */
export const DOCUMENTS = ["file", "untitled"].flatMap((scheme) => [
  ...["wat", "wast", "rust", "c", "cpp"].map((language) => ({ scheme, language })),
  // Another extension may claim these files under a language id of its own.
  { scheme, pattern: "**/*.{wat,wast}" },
]);

interface ClientEvents {
  closed(): void;
  lensesChanged(): void;
}

export class Client extends lsp.LanguageClient {
  constructor(child: ChildProcess, log: vscode.LogOutputChannel, events: ClientEvents) {
    super("irlens", "irlens", () => Promise.resolve(child), {
      documentSelector: DOCUMENTS,
      outputChannel: log,
      // Standard output carries the protocol, so the library never hands it over.
      stdioOptions: { stdout: copyServerLog, stderr: copyServerLog },
      initializationOptions: () => ({ trusted: vscode.workspace.isTrusted, status: true, settings: allSettings() }),
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => {
          events.closed();
          return { action: lsp.CloseAction.DoNotRestart, handled: true };
        },
      },
      markdown: { isTrusted: false, supportHtml: false },
      connectionOptions: {
        messageStrategy: {
          handleMessage: (message, next) => {
            // A handler of ours would take the place of the library's.
            if (lsp.Message.isRequest(message) && message.method === lsp.CodeLensRefreshRequest.method)
              events.lensesChanged();
            if (lsp.Message.isNotification(message) && message.method === lsp.ShowMessageNotification.method) {
              showInFull(message.params as lsp.ShowMessageParams);
              return;
            }
            return next(withoutLinks(message));
          },
        },
      },
      middleware: {
        provideCodeLenses: async (document, token, next) => {
          const lenses = await next(document, token);
          noteLenses(lenses ?? []);
          return lenses;
        },
        provideHover: async (document, position, token, next) => {
          const hover = await next(document, position, token);
          return hover && withLinks(hover, document);
        },
        window: {
          // A listing has no selection. Whoever requested it places it, or passes over it for the graph.
          showDocument: async ({ uri, selection }) => {
            if (selection) {
              const convert = this.protocol2CodeConverter;
              await vscode.window.showTextDocument(convert.asUri(uri), { selection: convert.asRange(selection) });
            }
            return { success: true };
          },
        },
        workspace: {
          handleApplyEdit: async ({ edit }) => applyAndSave(await this.protocol2CodeConverter.asWorkspaceEdit(edit)),
        },
        handleWorkDoneProgress: (token, progress, next) =>
          next(
            token,
            progress.message ? { ...progress, message: labelText(notificationText(progress.message)) } : progress,
          ),
      },
    });
  }

  /** The library would raise several notifications for one failure. They go to the log, and `Server` raises one. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  /** The library passes on its own trace level `compact`, which the protocol lacks and a server may refuse. */
  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    if (params.trace === "compact") params.trace = "messages";
  }

  /**
   * The library would make a VS Code command of each of the server's. The extension has its own, which also
   * work while the server is down, and `irlens.trust` must not be within reach of links and other extensions.
   */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    if ("registrationType" in feature && feature.registrationType.method === lsp.ExecuteCommandRequest.method) return;
    super.registerFeature(feature);
  }
}

/**
 * VS Code cuts a notification to one line unless it has a button, and a message ends with what to do.
 * This is not a handler, since the library takes ours only after `initialize`.
 */
function showInFull({ type, message }: lsp.ShowMessageParams): void {
  if (type === lsp.MessageType.Error) showError(message, [SHOW_LOG]);
  else if (type === lsp.MessageType.Warning) showWarning(message, [SHOW_LOG]);
  else showInformation(message, [SHOW_LOG]);
}

function withoutLinks(message: lsp.Message): lsp.Message {
  if (lsp.Message.isRequest(message) && message.method === lsp.ShowMessageRequest.method) {
    const params = message.params as lsp.ShowMessageParams;
    params.message = notificationText(params.message);
  }
  return message;
}
