// The panel that says all that is known of the selected entry.
/* exported showDetails */

const MAX_INSTANCES = 200;
/** A longer chain loses its middle. */
const MAX_CHAIN_STEPS = 40;
const MAX_STEP_NAME = 44;

/**
 * @typedef {object} Surroundings
 * @property {JsonView} view
 * @property {number} metric
 * @property {(vertex: number) => Item | undefined} itemAt
 * @property {(entry: Entry) => void} select
 */

/** @param {Entry} entry @param {Surroundings} surroundings */
function showDetails(entry, surroundings) {
  const details = byId("details");
  // What has the focus is about to go.
  if (details.contains(document.activeElement)) details.focus();
  details.replaceChildren(...(entry.children ? groupDetails(entry, surroundings) : itemDetails(entry, surroundings)));
  details.scrollTop = 0;
}

/** @param {Group} group @param {Surroundings} surroundings */
function groupDetails(group, { view, metric }) {
  const parts = [
    element("h2", "", group.name),
    element("p", "muted", quantity(group.itemCount, view.noun)),
    numbersOf(group, view),
  ];
  const advice = Object.hasOwn(view.advice, group.name) && view.advice[group.name];
  if (advice) parts.push(element("p", "advice", advice));
  const largest = bySize(group.shown, metric).filter((entry) => entry.children && entry.counted[metric]);
  if (largest.length > 0) parts.push(element("h3", "", "Largest parts"), partsList(largest.slice(0, 12), metric));
  const hint = `Select a row or a tile to see its numbers${PAGE.vertices.length > 0 ? " and why it is there" : ""}.`;
  return [...parts, element("p", "muted hint", `${hint} Click a heading in the treemap to zoom in.`)];
}

/** @param {Entry[]} entries @param {number} metric */
function partsList(entries, metric) {
  const list = element("div", "parts");
  for (const entry of entries) {
    const name = element("span", "", swatchOf(entry), shorten(entry.label, MAX_STEP_NAME));
    list.append(name, element("span", "number", grouped(entry.counted[metric] ?? 0)));
  }
  return list;
}

/** @param {Entry} entry @param {JsonView} view */
function numbersOf(entry, view) {
  const list = element("div", "numbers");
  for (const [column, { heading, noun, adds_up }] of view.columns.entries()) {
    const [value, counted] = [entry.values[column], entry.counted[column]];
    if (typeof value !== "number") continue;
    const total = view.totals[column] ?? 0;
    const share = adds_up && counted === value && value > 0 && value < total ? ` (${percent(value, total)})` : "";
    list.append(
      element(
        "p",
        "",
        element("strong", "", grouped(value)),
        element("span", "muted", ` ${adds_up && value === 1 ? noun : heading}${share}`),
      ),
    );
  }
  return list;
}

/** @param {Item} item @param {Surroundings} surroundings */
function itemDetails(item, surroundings) {
  const { json } = item;
  const { view } = surroundings;
  const signature = [textOf(json.signature), json.implementation && `impl ${json.implementation}`];
  const facts = [json.kind, textOf(json.groups.section), textOf(json.groups.cause), json.note, ...(json.remarks ?? [])];
  if (!isCounted(item) && item.values.some((value) => value !== null)) facts.push("not part of the totals");
  const parts = [element("h2", "name", ...breakable(item.name)), whereabouts(item), numbersOf(item, view)];
  for (const line of [signature, [...new Set(facts)]]) {
    if (line.some(Boolean)) parts.push(element("p", "muted", line.filter(Boolean).join(" · ")));
  }
  return [...parts, ...findingsOf(item), ...whyOf(item, surroundings), ...instancesOf(item, view)];
}

/** Lets a line end after `::`, and not only in the middle of a word. @param {string} name */
function breakable(name) {
  return name.split(/(?<=::)/).flatMap((part) => [part, element("wbr", "")]);
}

/** @param {Item} item */
function whereabouts(item) {
  const line = element("p", "links");
  if (item.json.source) line.append(placeLink(item.json.source, item));
  const binary = pathOf(item.json.binary)?.path;
  const listing = listingMessage(item);
  if (listing) line.append(button("link", () => EDITOR?.postMessage(listing), "Listing"));
  if (binary && !item.json.kind) line.append(element("span", "muted", `in ${binary}`));
  return line;
}

/**
 * In an editor it goes to the place. A browser cannot start an editor, so there it copies the place.
 * @param {JsonPlace} place @param {Item | undefined} within
 */
function placeLink(place, within) {
  const path = pathOf(place.path)?.path ?? "";
  const line = place.line ? `:${place.line}` : "";
  const [whole, text] = [path + line, shortPath(path) + line];
  const copy = async () => {
    await navigator.clipboard.writeText(whole);
    byId("status").textContent = `Copied ${printable(text)}`;
  };
  const message = placeMessage(place, within);
  let link = element("span", "muted", text);
  if (message) link = button("link", () => EDITOR?.postMessage(message), text);
  else if (!EDITOR && isSecureContext) link = button("link", () => void copy(), text);
  link.title = printable(whole);
  return link;
}

/** @param {Item} item */
function findingsOf(item) {
  const { findings, source } = item.json;
  if (!findings) return [];
  const list = element("ul", "findings");
  for (const { summary, message, line } of findings) {
    const heading = element("p", "links", element("strong", "", textOf(summary)));
    if (source && line) heading.append(placeLink({ path: source.path, line }, item));
    const explanation = textOf(summary).endsWith(textOf(message)) ? [] : withCodeSpans(textOf(message));
    list.append(element("li", "", heading, element("p", "muted", ...explanation)));
  }
  return [element("h3", "", "Findings"), list];
}

/** The shortest chain from a root, and what would go with the item. @param {Item} item @param {Surroundings} surroundings */
function whyOf(item, surroundings) {
  const { vertex, is_nameless: isNameless } = item.json;
  const own = vertex === undefined ? undefined : PAGE.vertices[vertex];
  if (vertex === undefined || !own) return [];
  const chain = [vertex];
  for (let from = own.from; from; from = PAGE.vertices[from.vertex]?.from) chain.push(from.vertex);
  chain.reverse();

  const parts = [element("h3", "", "Why it is there")];
  if (!isNameless) {
    const retained = element("strong", "", quantity(own.retained_bytes, "byte"));
    parts.push(
      element("p", "retained", "It retains ", retained, ": its own, and those of everything that only it needs."),
    );
  }
  const root = PAGE.vertices[chain[0] ?? vertex]?.root;
  if (!root) parts.push(element("p", "muted", "No chain of references from an export or the entry was found."));
  const list = element("ol", "chain");
  const cuts = distinctCuts(new Set(chain.map((step) => textOf(PAGE.vertices[step]?.name))), MAX_STEP_NAME);
  const hidden = chain.length - MAX_CHAIN_STEPS;
  for (const [position, step] of chain.entries()) {
    const intoHidden = position - MAX_CHAIN_STEPS / 2;
    if (intoHidden === 0 && hidden > 0) list.append(element("li", "muted", `… ${quantity(hidden, "more step")}`));
    if (intoHidden < 0 || intoHidden >= hidden) list.append(chainStep(step, item, cuts, surroundings));
  }
  if (isNameless) list.append(element("li", "", element("span", "muted", "refers to this data, which has no name")));
  if (root) parts.push(list);
  if (chain.some((step) => PAGE.vertices[step]?.from?.is_certain === false)) {
    parts.push(element("p", "muted", "The chain has an indirect call, which may never reach this target."));
  }
  return parts;
}

/** @param {number} vertex @param {Item} selected @param {Map<string, string>} cuts @param {Surroundings} surroundings */
function chainStep(vertex, selected, cuts, { itemAt, select }) {
  const { name, root, from } = PAGE.vertices[vertex] ?? {};
  const item = itemAt(vertex);
  const text = cuts.get(textOf(name)) ?? "";
  const named = item && item !== selected ? button("name", () => select(item), text) : element("span", "name", text);
  named.title = printable(textOf(name));
  if (!from) return element("li", "", named, element("span", "muted", `, ${root ?? ""}`));
  const step = element(
    "li",
    from.is_certain ? "" : "uncertain",
    element("span", "muted", `${textOf(from.link)} `),
    named,
  );
  if (from.place) step.append(element("span", "muted", " at "), placeLink(from.place, itemAt(from.vertex)));
  return step;
}

/** @param {Item} item @param {JsonView} view */
function instancesOf({ json: { instances } }, view) {
  if (!instances) return [];
  const parts = [element("h3", "", "Instances")];
  for (const { name, values } of instances.slice(0, MAX_INSTANCES)) {
    parts.push(element("p", "name", name), element("p", "muted", valuesText(values, view.columns)));
  }
  const more = instances.length - MAX_INSTANCES;
  return more > 0 ? [...parts, element("p", "muted", `and ${grouped(more)} more`)] : parts;
}
