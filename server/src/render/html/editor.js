// What the page asks of an editor that shows it, and what the editor tells it.
/* exported listenToEditor, listingMessage, opening, placeMessage */

const EDITOR = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;

function listenToEditor() {
  if (!EDITOR) return;
  byId("refresh").hidden = false;
  byId("refresh").addEventListener("click", () => EDITOR.postMessage({ type: "refresh" }));
  byId("findings").addEventListener("click", () => EDITOR.postMessage({ type: "findings" }));
  addEventListener("message", (/** @type {MessageEvent<Partial<EditorStatus> | null>} */ { data }) => {
    if (data?.type !== "status") return;
    byId("status").textContent = data.text ?? "";
    byId("findings").hidden = data.findings === undefined;
    byId("findings").ariaPressed = String(data.findings);
    byId("failure").textContent = data.error ?? "";
    byId("failure").hidden = !data.error;
  });
  EDITOR.postMessage({ type: "ready" });
}

/**
 * What a click on an item asks for: its source or, for a function that has none, its listing.
 * @param {Item} item @returns {PageMessage | undefined}
 */
function opening(item) {
  const { source, kind } = item.json;
  // A listing for each click would be in the way of someone who only wants to know why a library's function is there.
  return (source && placeMessage(source, item)) ?? (kind ? undefined : listingMessage(item));
}

/**
 * With the function that the place is in, the editor finds the place even after lines were added above it.
 * @param {JsonPlace} place @param {Item | undefined} item @returns {PageMessage | undefined}
 */
function placeMessage({ path, line }, item) {
  const uri = pathOf(path)?.uri;
  if (!EDITOR || !uri || !line) return undefined;
  const own = item?.json.source;
  if (!item || own?.path !== path || !own.line || item.json.kind === "data") return { type: "source", uri, line };
  const { signature, implementation, module, binary, twin = 0 } = item.json;
  const within = { name: item.name, line: own.line, isSymbol: binary !== undefined, implementation, module, twin };
  return { type: "source", uri, line, within: { ...within, signature: textOf(signature) || undefined } };
}

/** @param {Item} item @returns {PageMessage | undefined} */
function listingMessage({ name, json }) {
  const uri = pathOf(json.binary)?.uri;
  if (!EDITOR || !uri || (json.kind ?? "code") !== "code" || json.groups.crate === undefined) return undefined;
  return { type: "listing", uri, name, module: json.module ?? 0, index: json.index };
}
