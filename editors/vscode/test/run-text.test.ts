// The text that goes into a run, and that comes out of one.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { joinWords, splitWords } from "../src/run/words";
import { notificationText, printableText } from "../src/text";

describe("a run's text", () => {
  it("is split as a shell would, without expanding anything", () => {
    assert.deepEqual(splitWords("  "), []);
    const line = String.raw` -1  "i32x4 1 2" 'a\'b\ c "" "\"\\\n" $HOME * `;
    const words = ["-1", "i32x4 1 2", "a\\b c", "", '"\\\\n', "$HOME", "*"];
    assert.deepEqual(splitWords(line), words);
    assert.deepEqual(splitWords(joinWords(words)), words);
  });

  it("is refused with an open quote or a last backslash", () => {
    assert.equal(splitWords('a "b\\"'), 'The quote " is not closed.');
    assert.equal(splitWords("a\\"), "A backslash needs a character after it.");
  });

  it("has neither escapes nor links when it is shown", () => {
    assert.equal(printableText("\x1b[2J\ta\r\nb\r\x9b\u202e"), "\\x1b[2J\ta\nb\\x0d\\x9b\\u{202e}");
    assert.equal(notificationText("[a](command:b)\x07"), "[a] (command:b)\\x07");
  });
});
