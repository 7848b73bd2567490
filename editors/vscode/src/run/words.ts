// Splits a line of arguments as a shell would, but expands nothing.

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(.)/gsu;

/** A string says what is wrong with the line. */
export function splitWords(line: string): string[] | string {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, space, single, double, escaped, plain, stray] of line.matchAll(PIECE)) {
    if (stray) return stray === "\\" ? "A backslash needs a character after it." : `The quote ${stray} is not closed.`;
    if (space && word !== undefined) words.push(word);
    const piece = single ?? double?.replace(/\\(["\\])/g, "$1") ?? escaped ?? plain;
    word = piece === undefined ? undefined : (word ?? "") + piece;
  }
  return word === undefined ? words : [...words, word];
}

/** The line that splits into these words. */
export function joinWords(words: readonly string[]): string {
  return words.map((word) => (/^[^\s'"\\]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`)).join(" ");
}
