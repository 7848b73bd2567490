// Tests that share one window, which is slow to start, and run in order.

import assert from "node:assert/strict";
import os from "node:os";
import path from "node:path";
import { it } from "node:test";

import { Editor } from "./editor";

export const editor = new Editor();
let firstFailure: string | undefined;

/** Starts from an empty window, and leaves a picture of a failure. */
export function scenario(name: string, steps: () => Promise<void>): void {
  it(name, async (context) => {
    // In a window in an unknown state, each would wait out its patience only to mislead.
    if (firstFailure) assert.fail(`not run, since this failed: ${firstFailure}`);
    try {
      await editor.closeEditors();
      await steps();
    } catch (error) {
      firstFailure = name;
      const picture = path.join(os.tmpdir(), `irlens-failed-${name.replace(/\W+/g, "-")}.png`);
      await editor.page.screenshot({ path: picture });
      context.diagnostic(`the window at the failure: ${picture}`);
      throw error;
    }
  });
}
