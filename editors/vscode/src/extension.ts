// The entry point. The extension analyses nothing: every number and page comes from the server.

import * as vscode from "vscode";

import { registerBinaryEditor } from "./binary-editor";
import { registerCommands } from "./commands";
import { registerCounterparts } from "./counterparts";
import { registerListingTexts } from "./listing";
import { registerListingLinks } from "./listing-links";
import { ListingUpdates } from "./listing-updates";
import { LiveListing } from "./live-listing";
import { warnOfLostPins } from "./lost-pins";
import { RunCommands } from "./run/commands";
import { Server } from "./server";
import { createStatusBarItem } from "./status-bar";
import { createTargetItem } from "./target";
import { registerWalkthrough } from "./walkthrough";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("irlens", { log: true });
  server = new Server(context, log);
  void server.restart();
  const listingUpdates = new ListingUpdates(server);
  context.subscriptions.push(
    server,
    registerCommands(server, log),
    registerWalkthrough(context),
    registerBinaryEditor(server),
    registerListingTexts(),
    registerListingLinks(),
    registerCounterparts(),
    listingUpdates,
    new LiveListing(server, listingUpdates),
    new RunCommands(server, listingUpdates, context.workspaceState),
    createStatusBarItem(server),
    createTargetItem(server),
    warnOfLostPins(server, context.workspaceState),
    log,
  );
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
