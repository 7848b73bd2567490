// Text for the user. Names and paths stay text in the places where VS Code would read them as markup.

/** A notification turns `[label](command:...)` into a link that runs the command. */
export function notificationText(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The status bar draws `$(name)` as an icon. */
export function labelText(text: string): string {
  return text.replaceAll("$(", "$ (").replace(/\s+/g, " ");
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
