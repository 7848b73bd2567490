// The parts of the page that are plain text: the heading, the totals, the problems and one function's details.
/* exported showDetails, showHeading, showMatches, showProblems, showTotals */

const MAX_PROBLEMS = 500;
const MAX_INSTANCES = 200;

/** @param {JsonFile[]} files @param {Row[]} rows Those of one kind of code. @param {string} code @param {Totals} totals */
function showHeading(files, rows, code, totals) {
  const only = files.length === 1 ? files[0] : undefined;
  const title = printable(only?.path.split("/").at(-1) ?? quantity(files.length, "file"));
  const others = rows.filter((row) => !row.counted).length;
  const builds = files.flatMap(({ build, code: own }) =>
    build && (own ?? code) === code
      ? [[build.compiler, build.target, build.optimization].filter(Boolean).join(", ")]
      : [],
  );
  const parts = [
    quantity(totals.functions, "function") + (others ? `, and ${grouped(others)} outside the totals` : ""),
    code !== "wasm" && code,
    ...new Set(builds),
  ];
  document.title = `${title} · irlens report`;
  byId("title").textContent = title;
  byId("subtitle").textContent = printable(parts.filter(Boolean).join(" · "));
}

/**
 * Returns the buttons, for the caller to mark the chosen one.
 * @param {Counts} totals @param {(metric: Metric) => void} choose
 */
function showTotals(totals, choose) {
  byId("totals").replaceChildren();
  const buttons = METRICS.map((metric) => {
    const label = element("span", "muted", `${METRIC_NOUNS[metric]}${totals[metric] === 1 ? "" : "s"}`);
    const button = element("button", "", element("strong", "", grouped(totals[metric])), label);
    button.title = `Size the treemap by ${METRIC_NOUNS[metric]}s`;
    button.addEventListener("click", () => choose(metric));
    byId("totals").append(button);
    return /** @type {const} */ ([metric, button]);
  });
  return new Map(buttons);
}

/** @param {JsonFile[]} files */
function showProblems(files) {
  const errors = files.flatMap((file) => file.errors.map((problem) => ({ file, problem, severity: "error" })));
  const warnings = files.flatMap((file) =>
    (file.warnings ?? []).map((problem) => ({ file, problem, severity: "warning" })),
  );
  const problems = [...errors, ...warnings];
  const items = problems.slice(0, MAX_PROBLEMS).map(({ file, problem, severity }) => {
    const within = problem.function ? `in ${problem.function}: ` : "";
    const location = element("span", "muted", `${locationText(file, problem.line)}: `);
    return element("li", "name", location, `${severity}: ${within}${problem.message}`);
  });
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

/** @param {Row[]} shown @param {number} all @param {Metric} metric @param {Counts} totals */
function showMatches(shown, all, metric, totals) {
  const sum = shown.reduce((sum, row) => sum + (row.counted ? (row.item.counts?.[metric] ?? 0) : 0), 0);
  const share = totals[metric] > 0 ? ` (${((100 * sum) / totals[metric]).toFixed(1)}%)` : "";
  const text = `${grouped(shown.length)} of ${grouped(all)} · ${quantity(sum, METRIC_NOUNS[metric])}${share}`;
  byId("matches").textContent = shown.length === all ? "" : text;
}

/** @param {Row | undefined} row */
function showDetails(row) {
  const details = byId("details");
  details.scrollTop = 0;
  if (!row) {
    details.replaceChildren(element("p", "muted", "Select a function in the treemap or the table to read it in full."));
    return;
  }
  const { item, file } = row;
  const { counts, instances = [], inlined_into: hosts = [] } = item;
  const facts = [locationText(file, item.line), counts && countsText(counts), ...notesOf(row)];
  const reasons = [
    item.reason,
    item.same_as && `shares its body with ${item.same_as}`,
    hosts.length > 0 && `inlined into ${hosts.join(", ")}`,
    counts && file?.build?.fallback && `WebAssembly gave no numbers: ${file.build.fallback}`,
    counts && !row.counted && "not part of the totals",
  ];
  const listed = instances.length > 1 ? instances.toSorted((a, b) => b.counts.insts - a.counts.insts) : [];
  /** @param {string} name @param {string} rest */
  const named = (name, rest) => element("p", "", element("span", "name", name), element("span", "muted", ` ${rest}`));
  details.replaceChildren(
    named(item.name, item.signature ?? ""),
    ...[facts, reasons].map((parts) => element("p", "muted", parts.filter(Boolean).join(" · "))),
    ...listed.slice(0, MAX_INSTANCES).map((instance) => named(instance.name, countsText(instance.counts))),
  );
  if (listed.length > MAX_INSTANCES)
    details.append(element("p", "muted", `and ${grouped(listed.length - MAX_INSTANCES)} more`));
}
