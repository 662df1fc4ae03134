// SPDX-License-Identifier: GPL-2.0-or-later
// The page, from top to bottom.

function loadRun(stored) {
  const { analysis, points, tree } = stored, blocks = stored.space?.blocks ?? [];
  const cost = unpack(points.cost), deviation = unpack(points.deviation);
  const quantity = (name, unit, values) => ({ name, title: `${name} (${unit} per call)`, values });
  return {
    ...stored, blocks,
    steps: blocks.flatMap((block) => block.instructions),
    points: { cost, deviation, modes: unpack(points.modes), orders: unpack(points.orders), ranks: points.ranks.split(" ") },
    tree: { deepest: tree.deepest, depth: unpack(tree.depth), step: unpack(tree.step),
      schedules: unpack(tree.schedules), values: tree.values.map(unpack) },
    quantities: [
      quantity("cost", analysis.unit, cost),
      ...analysis.counters.map(({ name }, i) => quantity(name, "events", unpack(points.counters[i]))),
      quantity("deviation", analysis.unit, deviation),
    ],
    /** Of a point among all the run's schedules, from 1. */
    place: (i) => 1 + Math.floor((i * (analysis.enumerated - 1)) / Math.max(cost.length - 1, 1)),
  };
}

function headline({ best, improved }) {
  if (improved) return `The best order costs ${percent(best.gain)} less than the compiler's`;
  if (!best.confirmed) return "No gain is claimed: the best order has not been measured again";
  if (best.too_noisy) return "The machine was too noisy to tell whether any order is faster";
  return "No order is clearly faster than the compiler's";
}

const interval = ({ gain, gain_low, gain_high }) =>
  `${percent(gain)} (99% interval ${percent(gain_low)} to ${percent(gain_high)})`;

/** What the claim rests on. */
function groundsTable({ best, unit, compiler, cpu }) {
  const phrase = (...parts) => parts.filter(Boolean).join("");
  const rows = [
    ...(best.states ?? []).map((one) => [`${one.state} core`, phrase(interval(one),
      known(one.cost) && `: ${brief(one.cost)} against ${brief(one.baseline_cost)} ${unit}`,
      `, from ${whole(one.samples)} samples`)]),
    best.confirmed_by && ["confirmed by",
      phrase(best.confirmed_by, best.layouts && `, over ${best.layouts} layout${best.layouts > 1 ? "s" : ""}`)],
    best.data && ["data", phrase(best.data, best.inputs > 1 && ` (${whole(best.inputs)} inputs)`)],
    compiler?.name && ["compiler", phrase(compiler.version ?? compiler.name,
      compiler.cpu && ` for ${compiler.cpu}`, compiler.flags && `, with ${compiler.flags}`)],
    ["CPU", cpu || "unknown"],
  ];
  return html("table", { id: "grounds" },
    rows.filter(Boolean).map(([name, text]) => html("tr", {}, html("th", {}, name), html("td", {}, text))));
}

function verdictSection({ analysis, folder, count }) {
  const { best, baseline, unit } = analysis;
  // Moves that change instructions or registers lead out of the space.
  const what = analysis.measured > Number(analysis.schedules) ? "versions" : `of ${count} schedules`;
  return html("header", { id: "verdict", class: analysis.improved ? "verdict improved" : "verdict" },
    html("h1", {}, headline(analysis)),
    best.confirmed && html("p", {},
      `Measured afresh${best.state ? ` on a ${best.state} core` : ""}, the best order's gain is ${interval(best)}. ` +
      `The baseline takes ${brief(best.baseline_cost ?? baseline.cost)} ${unit} a call.`),
    best.caveats && html("ul", { id: "caveats" }, best.caveats.map((caveat) => html("li", {}, caveat))),
    groundsTable(analysis),
    note(html("code", {}, analysis.function), ` in ${folder}: ${whole(analysis.measured)} ${what} ` +
      `measured and verified in ${fixed(analysis.seconds, 1)} s, with the ${analysis.backend} backend.`,
      !analysis.complete && " The run is incomplete."));
}

function findingsSection({ analysis: { findings, mechanisms, model } }) {
  const none = model.held_out
    ? "No “A before B” decision predicts the cost of schedules held out."
    : "Too few schedules have undisturbed samples to look for any.";
  return section("findings", "Findings",
    findings.length ? html("ol", {}, findings.map(({ text }) => html("li", {}, prose(text)))) : html("p", {}, none),
    note(mechanisms.map(({ text }) => text).join(" ")));
}

/** `lists` has the instructions of each selected block. */
function listing(run, title, lists) {
  const mnemonic = (text) => text?.split(" ")[0];
  return run.blocks.map((block, b) => {
    const left = block.input ?? [], right = lists[b] ?? [];
    const rows = range(Math.max(left.length, right.length)).map((i) =>
      [left[i], mnemonic(left[i]) === mnemonic(right[i]) ? right[i] : html("mark", {}, right[i])]);
    return table([`The baseline, ${block.label}`, title], rows, { class: "listing" });
  });
}

function pointListing(run, point) {
  const { cost, deviation, orders, ranks } = run.points;
  let next = point * run.steps.length;
  return listing(run,
    `Rank ${shorten(ranks[point], 24)}: ${brief(cost[point])} ± ${fixed(deviation[point], 1)} ` +
    `(${change(cost[point] / run.analysis.baseline.cost - 1)})`,
    run.blocks.map(({ instructions }) => instructions.map(() => instructions[orders[next++]].text)));
}

function coverage({ coverage, enumerated }) {
  if (coverage === "all") return "Every schedule";
  return coverage === "random" ? `${whole(enumerated)} schedules drawn at random` : `The ${whole(enumerated)} schedules measured`;
}

function ordersSection(run) {
  const { best, enumerated, measured } = run.analysis;
  const shown = html("div", { id: "order" },
    best.instructions ? listing(run, "The best order", best.instructions) : enumerated > 0 && pointListing(run, 0));
  return shown.firstChild && section("orders", enumerated ? coverage(run.analysis) : "The best order",
    enumerated > 0 && measured > enumerated &&
      note(`The figures and statistics leave out the other ${whole(measured - enumerated)} that the search tried.`),
    enumerated > 0 && sortedFigure(run, (point) => shown.replaceChildren(...pointListing(run, point))), shown);
}

function contestSection(run) {
  const { enumerated, unit } = run.analysis;
  const contenders = [...run.analysis.contenders]
    .sort((a, b) => b.correct - a.correct || (a.cost ?? Infinity) - (b.cost ?? Infinity) || 0);
  const standing = (one) =>
    known(one.cost) ? `${whole(one.faster_schedules)} of ${whole(enumerated)}` : "–";
  return section("contest", "Contest",
    table(["#place", "contender", `#cost (${unit})`, "#interval", ...(enumerated ? ["#faster schedules"] : [])],
      contenders.map((one, i) => [one.correct ? i + 1 : "wrong", one.name, brief(one.cost),
        `${brief(one.cost_low)} to ${brief(one.cost_high)}`, ...(enumerated ? [standing(one)] : [])])),
    contestFigure(run, contenders));
}

function statisticsSection({ analysis }) {
  const { welch, stability, visiting_order: order, unit } = analysis;
  const test = (name, { f, df1, df2, log10_p }, etaSquared) =>
    [name, brief(f), `${whole(df1)}; ${fixed(df2, 1)}`, fixed(log10_p, 1), fixed(etaSquared, 3)];
  const influence = ({ r, matters }) => `r = ${fixed(r, 3)}${matters ? ", which shows in the costs" : ""}`;
  const ranks = ({ fastest }) =>
    fastest.length ? ` (the fastest: ${fastest.map(({ rank }) => shorten(rank, 12)).join(", ")})` : "";
  return section("statistics", "Statistics",
    table(["baseline", `#cost (${unit})`, "#fastest", "#median", "#slowest", "#faster schedules"],
      analysis.baselines.map((one) => [one.name + (one.same_code ? " (the same code)" : ""), brief(one.cost),
        change(one.fastest), change(one.median), change(one.slowest), whole(one.faster_schedules)])),
    table(["do schedules differ", "#F", "#degrees of freedom", "#log₁₀ p", "#partial η²"],
      [test("in their means (Welch)", welch, welch.eta_squared),
        test("in their spreads (Brown–Forsythe)", analysis.brown_forsythe)]),
    note(`On ${whole(welch.schedules)} schedules; ${whole(welch.left_out)} are left out, since their undisturbed samples do not vary.`),
    html("ul", {},
      html("li", {}, `Unstable schedules: ${whole(stability.unstable.count)}${ranks(stability.unstable)}.`),
      html("li", {}, `Multi-modal schedules: ${whole(stability.multi_modal.count)}${ranks(stability.multi_modal)}.`),
      html("li", {}, `Drift over time: ${influence(order.drift)}. The schedule visited before: ${influence(order.carry_over)}.`)),
    analysis.clusters.length > 0 && table([`#cluster (${unit})`, "#schedules", "typical patterns (times in a schedule here, and overall)"],
      analysis.clusters.map(({ cost, schedules, patterns }) => [brief(cost), whole(schedules),
        patterns.slice(0, 2).map(({ types, per_schedule, overall }) =>
          [html("code", {}, types.join(" ")), ` (${fixed(per_schedule, 2)}, ${fixed(overall, 2)}) `])])));
}

function countersSection(run) {
  const { counters } = run.analysis;
  return section("quantities", "One quantity against another",
    counters.length
      ? table(["counter, per call", "#least", "#most", "#η²", "#Kendall τ with the cost"], counters.map((one) =>
        [one.name, brief(one.min), brief(one.max), fixed(one.eta_squared, 3), fixed(one.kendall_tau, 3)]))
      : note("This run counted no events; --events adds them."),
    counterFigure(run));
}

function hostWarnings({ hypervisor, governor, boost, no_turbo, isolated, siblings }) {
  return [
    hypervisor && "The host is a virtual machine, whose cores may be shared without its knowledge.",
    governor && governor !== "performance" && `The ${governor} governor changes the clock.`,
    (boost === "1" || no_turbo === "0") && "Turbo is on, so the clock depends on load and heat.",
    isolated === "" && "No core is isolated from the scheduler.",
    /[,-]/.test(siblings ?? "") && "The core's SMT sibling is online.",
  ].filter(Boolean);
}

function noiseSection(run) {
  const { samples, disturbed, interference } = run.analysis;
  const text = (value) => (typeof value === "string" ? value || "none" : JSON.stringify(value));
  const conditions = Object.entries(run.header.host ?? {}).filter(([, value]) => value !== null);
  return section("noise", "Interference and the host",
    html("p", {}, `${whole(disturbed)} of ${whole(samples)} samples were disturbed (${percent(disturbed / samples)}).`),
    interference.length > 1 && interferenceFigure(run),
    html("ul", {}, hostWarnings(run.header.host ?? {}).map((warning) => html("li", {}, warning))),
    table(["host", "when the run began"], conditions.map(([key, value]) => [key.replaceAll("_", " "), text(value)])));
}

function runSections(run) {
  const { enumerated, search, contenders } = run.analysis, explored = enumerated > 0;
  return [
    verdictSection(run),
    explanationSections(run),
    contenders.length > 0 && contestSection(run),
    explored && (run.analysis.findings.length > 0 || !run.explanation.measured) && findingsSection(run),
    search?.progress?.length > 0 && section("search", `The search (${search.strategy})`, progressFigure(run)),
    ordersSection(run),
    run.blocks.length > 0 && section("dependencies", "Dependencies", graphFigure(run)),
    explored && [section("decisions", "The decision tree", treeFigure(run)), statisticsSection(run), countersSection(run)],
    noiseSection(run),
  ];
}

function comparisonSection(comparison, index) {
  const { runs, pairs, pareto, front, matched, winners } = comparison;
  const identify = (version) =>
    "winner_of" in version ? `the winner of ${runs[version.winner_of].folder}` : shorten(version.runs[0].rank, 24);
  const row = (name, version) => [name, identify(version), ...version.runs.map(({ regret }) => change(regret))];
  return section(`compared-${index}`, `Comparison of ${whole(matched)} schedules${winners ? " and the searches' winners" : ""}`,
    table(["run", "and run", "#Kendall τ"], pairs.map(({ first, second, kendall_tau }) =>
      [runs[first].folder, runs[second].folder, fixed(kendall_tau, 3)])),
    comparisonFigure(comparison, index),
    table(["cost above the best in", "#rank", ...runs.map(({ folder }) => `#${folder}`)], [
      ...runs.filter(({ best }) => best).map(({ folder, best }) => row(`best of ${folder}`, best)),
      ...pareto.slice(0, 10).map((match, i) => row(`pareto:${i}`, match))]),
    !pareto.every((version) => version.measured_in_all) &&
      note("A dash: that run never measured this winner, which may be slower there."),
    note(`The Pareto front has ${comparison.pareto_complete ? "" : "at least "}${whole(front)}. `,
      prose("`ordo emit RUN RUN… --schedule pareto:N` writes one.")));
}

/** Without the folders that all the runs are in. */
function nameRuns(runs) {
  const paths = runs.map(({ folder }) => folder.replace(/\/+$/, "").split("/"));
  while (paths.every((path) => path.length > 1 && path[0] === paths[0][0])) paths.forEach((path) => path.shift());
  return runs.map((run, i) => ({ ...run, name: paths[i].join("/") }));
}

/** One of the runs at a time. */
function eachSection(title, runs, names) {
  const detail = html("div"), chosen = menu("Show", names);
  const show = () => detail.replaceChildren(html("div", {}, runSections(loadRun(runs[chosen.value()]))));
  chosen.select.addEventListener("change", show);
  show();
  return section("each", title, html("div", { class: "controls" }, chosen.label), detail);
}

function wholeProgram(program, runs) {
  const names = program.functions.filter(({ explanation }) => explanation).map(functionName);
  return [programHeader(program), functionsSection(program.functions), adviceSection("program-next", program.next),
    runs.length > 0 && eachSection("Each function that was searched", runs, names)];
}

function severalRuns(runs, comparisons) {
  const improved = runs.filter(({ analysis }) => analysis.improved).length;
  return [
    html("header", { id: "overview", class: improved ? "verdict improved" : "verdict" },
      html("h1", {}, `An order beats the compiler's in ${improved} of ${runs.length} runs`)),
    table(["run", "backend", "#measured", "#confirmed gain", "#fastest", "#slowest", "#partial η²"],
      runs.map(({ name, analysis: one }) => [name, one.backend, whole(one.measured),
        one.improved ? percent(one.best.gain) : "none", change(one.baselines[0].fastest),
        change(one.baselines[0].slowest), fixed(one.welch.eta_squared, 3)])),
    overviewFigure(runs),
    comparisons.map(comparisonSection),
    eachSection("Each run", runs, runs.map(({ name }) => name)),
  ];
}

const { runs, comparisons, program } = JSON.parse(document.getElementById("data").textContent);
document.title = `ordo: ${program?.command ?? (runs.length > 1 ? `${runs.length} runs` : runs[0].analysis.function)}`;
fill(document.querySelector("main"), {},
  program ? wholeProgram(program, runs) : runs.length > 1 ? severalRuns(nameRuns(runs), comparisons) : runSections(loadRun(runs[0])));
