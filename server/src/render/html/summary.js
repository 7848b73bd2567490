// What stands above the treemap: the heading, the totals, the problems and the breadcrumbs.
/* exported bytesByKind, showBreadcrumbs, showHeading, showKinds, showMatches, showProblems, showTabs, showTotals */

const MAX_PROBLEMS = 500;
const MAX_CRUMB = 60;

/** @param {JsonView} view */
function showHeading({ title, facts, notices }) {
  document.title = `${printable(title)} · irlens`;
  byId("title").textContent = printable(title);
  byId("subtitle").textContent = printable(facts.join(" · "));
  byId("notices").hidden = notices.length === 0;
  byId("notices").replaceChildren(...notices.map((notice) => element("li", "", ...withCodeSpans(notice))));
}

/**
 * Replaces a row of buttons, and leaves the focus where it was in the row.
 * @param {string} id @param {HTMLElement[]} children
 */
function refill(id, children) {
  const focused = [...byId(id).children].findIndex((child) => child === document.activeElement);
  byId(id).replaceChildren(...children);
  children[focused]?.focus();
}

/** @param {boolean} isPressed @param {() => void} press @param {...(Node | string)} children */
function toggle(isPressed, press, ...children) {
  const created = button("", press, ...children);
  created.ariaPressed = String(isPressed);
  return created;
}

/** @param {JsonView} current @param {(view: JsonView) => void} choose */
function showTabs(current, choose) {
  byId("tabs").hidden = PAGE.views.length < 2;
  refill(
    "tabs",
    PAGE.views.map((view) => toggle(view === current, () => choose(view), view.tab)),
  );
}

/** These are the totals of the whole, whatever is filtered. @param {JsonView} view @param {number} metric @param {(heading: string) => void} choose */
function showTotals(view, metric, choose) {
  /** @param {number} value @param {string} label */
  const figure = (value, label) => [element("strong", "", grouped(value)), element("span", "muted", label)];
  const boxes = view.figures.map(({ value, label }) => element("div", "", ...figure(value, label)));
  if (boxes.length === 0) {
    for (const [column, { heading, adds_up }] of view.columns.entries()) {
      // What does not add up has its largest value here, so that a narrow table can be sorted by it too.
      const largest = () => view.items.reduce((top, { values }) => Math.max(top, values[column] ?? 0), 0);
      const content = adds_up ? figure(view.totals[column] ?? 0, heading) : figure(largest(), `most ${heading}`);
      const box = toggle(column === metric, () => choose(heading), ...content);
      box.title = adds_up ? `Sort and size the treemap by ${heading}` : `Sort by ${heading}`;
      boxes.push(box);
    }
  }
  refill("totals", boxes);
}

/** Empty unless the view is of a linked file, whose first column is its bytes. @param {JsonView} view */
function bytesByKind(view) {
  /** @type {Map<ByteKind, number>} */
  const sums = new Map();
  for (const { kind, values } of view.items) if (kind) sums.set(kind, (sums.get(kind) ?? 0) + (values[0] ?? 0));
  return new Map([...sums].sort(([a], [b]) => a.localeCompare(b)));
}

/** @param {Map<ByteKind, number>} sums @param {ByteKind[]} hidden @param {(kind: ByteKind) => void} switchKind */
function showKinds(sums, hidden, switchKind) {
  const switches = [];
  for (const [kind, bytes] of sums) {
    const label = [element("span", `swatch ${kind}`), `${kind} `, element("span", "muted", grouped(bytes))];
    const created = toggle(!hidden.includes(kind), () => switchKind(kind), ...label);
    created.title = `Show or hide the bytes of the kind "${kind}"`;
    switches.push(created);
  }
  byId("kinds").hidden = switches.length === 0;
  refill("kinds", switches);
}

/** An error of a compiler or a linker keeps its lines. @param {string} text */
function printableLines(text) {
  return new Text(text.split("\n").map(printable).join("\n"));
}

function showProblems() {
  const { errors, warnings } = PAGE;
  const problems = [...errors.map((text) => `error: ${text}`), ...warnings.map((text) => `warning: ${text}`)];
  const items = problems.slice(0, MAX_PROBLEMS).map((problem) => element("li", "name", printableLines(problem)));
  if (problems.length > items.length)
    items.push(element("li", "muted", `and ${grouped(problems.length - items.length)} more`));
  const counts = [
    errors.length && quantity(errors.length, "error"),
    warnings.length && quantity(warnings.length, "warning"),
  ];
  byId("problems").hidden = problems.length === 0;
  byId("problems").classList.toggle("has-errors", errors.length > 0);
  byId("problems-summary").textContent = counts.filter(Boolean).join(", ");
  byId("problems-list").replaceChildren(...items);
}

/** @param {Scene} scene @param {(group: Group) => void} zoom */
function showBreadcrumbs({ group, skipped }, zoom) {
  const crumbs = ancestorsOf(group).map((above) => {
    const label = shorten(above.label, MAX_CRUMB);
    return above === group && skipped === 0 ? element("span", "", label) : button("link", () => zoom(above), label);
  });
  if (skipped > 0) crumbs.push(element("span", "", `${grouped(Math.max(0, group.shown.length - skipped))} smaller`));
  crumbs.at(-1)?.setAttribute("aria-current", "location");
  // A button may be about to go, and the focus must not go with it.
  if (byId("crumbs").contains(document.activeElement)) byId("treemap").focus();
  byId("crumbs").replaceChildren(...crumbs.map((crumb) => element("li", "", crumb)));
}

/** Says what part of the whole is in sight, unless all of it is. @param {Item[]} shown @param {Scene} scene */
function showMatches(shown, { view, metric }) {
  const all = view.items.length + view.unlisted;
  const sum = shown.reduce((sum, item) => sum + (item.counted[metric] ?? 0), 0);
  const amount = `${quantity(sum, view.columns[metric]?.noun ?? "")} (${percent(sum, view.totals[metric] ?? 0)})`;
  byId("matches").textContent = shown.length === all ? "" : `${grouped(shown.length)} of ${grouped(all)} · ${amount}`;
}
