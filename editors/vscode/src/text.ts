// Text for the user. Names and paths stay text in the places where VS Code would read them as markup.

/** A notification turns `[label](command:...)` into a link that runs the command. */
export function notificationText(text: string): string {
  return printableText(text).replaceAll("](", "] (");
}

/** The status bar draws `$(name)` as an icon. */
export function labelText(text: string): string {
  return text.replaceAll("$(", "$ (").replace(/\s+/g, " ");
}

/** Spells out control characters, such as a terminal's escapes, and those that reorder text. Lines and tabs stay. */
export function printableText(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u{${code}}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** Of a URI's path. */
export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function htmlText(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
