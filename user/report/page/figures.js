// SPDX-License-Identifier: GPL-2.0-or-later
// The figures. Each takes a run as loadRun gives it.

const MOST_BARS = 900;
const LARGEST_GRAPH = 400;
const BASELINE_STYLES = [[INK, "none"], [RED, "7 4"]];
const WINNER_STYLE = [GREEN, "2 3"];
const EDGE_STYLES = {
  flow: [INK, "none"], anti: [RED, "6 3"], output: [BLUE, "10 3"], flag: [GREEN, "2 3"],
  memory: [PINK, "8 2 2 2"], twin: [ORANGE, "1 4"], barrier: [GREY, "none"],
};

/** At most `most` indices below `count`, evenly apart, with the first and the last. */
const spaced = (count, most) =>
  count <= most ? range(count) : range(most).map((i) => Math.round((i * (count - 1)) / (most - 1)));

function sortedFigure(run, choose) {
  const { cost, deviation, modes } = run.points, { baselines, best } = run.analysis;
  const winner = best.confirmed ? best.cost : NaN;
  const base = known(baselines[0].cost) ? baselines[0].cost : cost[0];
  const relative = (value) => (known(value) ? 100 * (value / base - 1) : NaN);
  const shown = spaced(cost.length, MOST_BARS);
  const [low, high] = extent([cost[0], cost.at(-1), winner].map(relative), baselines.map((b) => relative(b.cost)));
  // Bars are cut off where they would flatten the curve.
  const room = Math.max((high - low) * 0.15, 0.2);
  const end = (i, sign) =>
    Math.min(Math.max(relative(cost[i] + sign * deviation[i]), low - room), high + room);
  const plot = new Plot(
    { title: "schedules, fastest first", extent: [1, run.analysis.enumerated], whole: true },
    { title: "cost against the baseline (%)",
      extent: extent([low, high], shown.map((i) => end(i, -1)), shown.map((i) => end(i, 1))) });
  const bars = shown.map((i) => `M${plot.x(run.place(i))} ${plot.y(end(i, -1))}V${plot.y(end(i, 1))}`);
  const entries = [["standard deviation", SKY, "none"]];
  plot.add(stroke(bars.join(""), SKY, { "stroke-width": Math.min(300 / shown.length, 1.5) }));
  for (const [name, colour, test] of [["schedule", BLUE, (n) => n === 1],
    ["multi-modal", PINK, (n) => n > 1], ["only disturbed samples", GREY, (n) => !n]]) {
    const some = shown.filter((i) => test(modes[i]));
    plot.dots(some.map(run.place), some.map((i) => relative(cost[i])), colour, 4);
    if (some.length) entries.push([name, colour]);
  }
  baselines.forEach(({ name, cost }, i) => {
    plot.level(relative(cost), ...BASELINE_STYLES[i]);
    entries.push([`baseline: ${name}`, ...BASELINE_STYLES[i]]);
  });
  if (known(winner)) {
    plot.level(relative(winner), ...WINNER_STYLE);
    entries.push(["the best, measured afresh", ...WINNER_STYLE]);
  }

  const ring = svg("circle", { r: 7, fill: "none", stroke: ORANGE, "stroke-width": 2.5, visibility: "hidden" });
  const field = html("input", { type: "number", min: 1, max: run.analysis.enumerated,
    change: () => pick(+field.value) });
  function pick(place) {
    const share = (place - 1) / Math.max(run.analysis.enumerated - 1, 1);
    const i = Math.round(Math.min(Math.max(share, 0), 1) * (cost.length - 1));
    fill(ring, { cx: plot.x(run.place(i)), cy: plot.y(relative(cost[i])), visibility: "visible" }, []);
    field.value = run.place(i);
    choose(i);
  }
  plot.legend(entries).add(ring);
  fill(plot.node, { cursor: "crosshair", click: (event) => pick(plot.pointed(event)) }, []);
  const thinning = cost.length < run.analysis.enumerated
    ? ` The page holds ${whole(cost.length)} of the schedules, evenly spaced.` : "";
  return figure("sorted", `Click anywhere to see that order beside the baseline's.${thinning}`,
    () => plot.node, [], html("label", {}, "Place ", field));
}

/** Rows by longest path; within a row, each instruction goes near its predecessors. */
function layOut(block, edges) {
  const nodes = block.instructions.map(({ text }, i) => {
    const name = shorten(`${i}: ${text}`, 44);
    return { name, width: LETTER_WIDTH * name.length + 14, row: 0, above: [] };
  });
  for (const { from, to } of edges) {
    nodes[to].row = Math.max(nodes[to].row, nodes[from].row + 1);
    nodes[to].above.push(nodes[from]);
  }
  const rows = [];
  for (const node of nodes) (rows[node.row] ??= []).push(node);
  for (const row of rows) {
    let edge = -Infinity, shift = 0;
    for (const node of row) {
      const near = node.above.filter((other) => other.row === node.row - 1);
      node.wish = near.reduce((sum, other) => sum + other.x / near.length, 0);
    }
    for (const node of row.sort((a, b) => a.wish - b.wish)) {
      node.x = Math.max(node.wish, edge + node.width / 2);
      edge = node.x + node.width / 2 + 28;
      shift += (node.x - node.wish) / row.length;
    }
    for (const node of row) Object.assign(node, { x: node.x - shift, y: 48 + 62 * node.row });
  }
  return nodes;
}

/** An edge that skips rows bends around the instructions in its way. */
function edgePath(nodes, from, to) {
  const points = [[from.x, from.y + 11]];
  for (let row = from.row + 1; row < to.row; row++) {
    let x = from.x + ((to.x - from.x) * (row - from.row)) / (to.row - from.row);
    const hit = nodes.find((node) => node.row === row && Math.abs(node.x - x) < node.width / 2 + 6);
    if (hit) x = hit.x + (x < hit.x ? -1 : 1) * (hit.width / 2 + 8 + 3 * (from.row % 4));
    const y = from.y + 62 * (row - from.row);
    points.push([x, y - 11], [x, y + 11]);
  }
  const reach = to.width / 2 - 12;
  points.push([to.x + Math.min(Math.max((points.at(-1)[0] - to.x) / 3, -reach), reach), to.y - 17]);
  return points.map(([x, y], i) => {
    const [lastX, lastY] = points[i - 1] ?? [], middle = (y + lastY) / 2;
    return i ? `C${lastX} ${middle} ${x} ${middle} ${x} ${y}` : `M${x} ${y}`;
  }).join("");
}

function drawGraph(block) {
  const count = block.instructions.length;
  if (count > LARGEST_GRAPH)
    return fill(drawing(WIDTH, 30, "no graph"), {},
      [label(0, 15, `${count} instructions are too many to draw here; 'ordo show --dot' writes the graph.`)]);
  const leading = new Set(block.edges.filter((e) => e.kind !== "barrier").map((e) => e.from));
  const edges = block.edges.filter((e) => e.kind !== "barrier" || e.to < count - 1 || !leading.has(e.from));
  const nodes = layOut(block, edges);
  const [left, right] = extent(nodes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]));
  const width = Math.max(right - left + 60, WIDTH - 20);
  for (const node of nodes) node.x += width / 2 - (left + right) / 2;
  const kinds = Object.entries(EDGE_STYLES).filter(([kind]) => edges.some((e) => e.kind === kind));
  return fill(drawing(width, extent(nodes.map(({ y }) => y))[1] + 20, "dependency graph"), {}, [
    svg("defs", {}, kinds.map(([kind, [colour]]) => svg("marker",
      { id: `arrow-${kind}`, markerWidth: 5, markerHeight: 6, refY: 3, orient: 90 },
      svg("path", { d: "M0 .5L4.5 3L0 5.5z", fill: colour })))),
    legend(0, 12, kinds.map(([kind, style]) => [kind, ...style])),
    edges.map(({ from, to, kind }) => {
      const [colour, dashes] = EDGE_STYLES[kind] ?? EDGE_STYLES.barrier;
      return stroke(edgePath(nodes, nodes[from], nodes[to]), colour,
        { "stroke-width": 1.3, "stroke-dasharray": dashes, "marker-end": `url(#arrow-${kind})` });
    }),
    nodes.map(({ x, y, width, name }) => [
      svg("rect", { x: x - width / 2, y: y - 11, width, height: 22, rx: 4, fill: "#f5f7f9", stroke: GREY }),
      label(x, y, name, "middle", { "font-family": "monospace", "font-size": 11 }),
    ]),
  ]);
}

function graphFigure(run) {
  const block = menu("Block", run.blocks.map(({ index, label }) => `${index} (${label})`));
  return fill(figure("graph", "Every order that follows all the arrows is a schedule.",
    () => drawGraph(run.blocks[block.value()]), [block]), { class: "wide" }, []);
}

function drawTree(run, quantity, first, last) {
  const { depth, step, schedules } = run.tree, values = run.tree.values[quantity];
  const left = 60, rowHeight = 26, perSchedule = (WIDTH - left) / run.analysis.enumerated;
  const [low, high] = extent(values.filter((_, i) => depth[i] >= first && depth[i] <= last));
  const levels = range(last - first + 1).map(() => ({ x: left, painted: left }));
  const top = (row) => 34 + row * rowHeight;
  const node = drawing(WIDTH, top(levels.length), "decision tree");
  depth.forEach((own, i) => {
    const level = levels[own - first];
    if (!level) return;
    const width = schedules[i] * perSchedule, x = level.x, y = top(own - first);
    level.x += width;
    // Of nodes that share a pixel, the first stands for all.
    if (x + width < level.painted + 0.01) return;
    level.painted = x + Math.max(width, 1);
    const share = (values[i] - low) / (high - low);
    const name = own ? `${run.steps[step[i]].index}: ${run.steps[step[i]].text}` : "all schedules";
    const letters = Math.floor((width - 6) / LETTER_WIDTH);
    fill(node, {}, [
      svg("rect", { x, y, width: Math.max(width - (width > 4), 1), height: rowHeight - 1, fill: shade(share) },
        svg("title", {}, `${name}\n${brief(values[i])} over ${whole(schedules[i])} schedules`)),
      letters >= 2 && label(x + 3, y + rowHeight / 2,
        letters < 7 ? name.split(":")[0] : shorten(name, letters), "start",
        { fill: share > 0.55 ? INK : "#fff", "font-family": "monospace", "font-size": 11, "pointer-events": "none" }),
    ]);
  });
  return fill(node, {}, [
    levels.map((_, row) => label(left - 6, top(row) + rowHeight / 2, `depth ${first + row}`, "end", { "font-size": 11 })),
    label(left + 60, 12, brief(low), "end"),
    range(40).map((i) => svg("rect", { x: left + 66 + 4 * i, y: 6, width: 4.5, height: 12, fill: shade(i / 39) })),
    label(left + 233, 12, `${brief(high)}   ${run.quantities[quantity].title}`),
  ]);
}

function treeFigure(run) {
  const depths = range(run.tree.deepest + 1).map(String);
  const colour = menu("Colour", run.quantities.slice(0, -1).map(({ name }) => name));
  const from = menu("From depth", depths), to = menu("to", depths, Math.min(run.tree.deepest, 8));
  const cut = run.tree.deepest < run.steps.length ? " 'ordo export --tree' has the deeper levels." : "";
  return figure("tree",
    "Each box is a choice of next instruction. It is as wide as the schedules below it, and " +
    `holds the mean of its children.${cut}`,
    () => drawTree(run, colour.value(), ...extent([from.value(), to.value()])), [colour, from, to]);
}

function counterFigure(run) {
  const names = run.quantities.map(({ name }) => name);
  const across = menu("Across", names), up = menu("Up", names, 1);
  return figure("counters", "A dot for each schedule.", () => {
    const [x, y] = [across, up].map(({ value }) => run.quantities[value()]);
    return new Plot({ title: x.title, extent: extent(x.values) }, { title: y.title, extent: extent(y.values) })
      .dots(x.values, y.values, BLUE).node;
  }, [across, up]);
}

function interferenceFigure({ analysis: { interference: spans } }) {
  const seconds = spans.map((span) => span.seconds);
  const share = (cause) => spans.map((span) => (100 * span[cause]) / span.samples);
  const series = [
    ["interrupted", RED, "none", share("interrupt")],
    ["slow core", BLUE, "6 3", share("canary")],
    ["timer", GREEN, "2 3", share("timer")],
    ["device", PINK, "10 3", share("device")],
    ["IPI", ORANGE, "8 2 2 2", share("ipi")],
    ["softirq", GREY, "4 4", share("softirq")],
    ["NMI", INK, "1 4", share("nmi")],
    ["task switch", INK, "12 4", share("switch")],
    ["page fault", SKY, "none", share("page_fault")],
  ].filter((line, i) => i < 2 || line[3].some(Boolean));
  const view = menu("Show", ["disturbed samples", "slowdown"]);
  return figure("interference", "Disturbed samples are kept in the run, and left out of its statistics.", () => {
    const time = { title: "time since the run began (s)", extent: extent(seconds) };
    const slowdown = spans.map((span) => 100 * span.slowdown);
    if (view.value())
      return new Plot(time, { title: "cost above the usual (%)", extent: extent(slowdown, [0]) }, 260)
        .line(seconds, slowdown, BLUE).node;
    const plot = new Plot(time, { title: "share of samples (%)", extent: [0, 100] }, 260);
    for (const [, colour, dashes, shares] of series) plot.line(seconds, shares, colour, dashes);
    return plot.legend(series).node;
  }, [view]);
}

function progressFigure({ analysis: { search, best } }) {
  const axis = menu("Across", ["time (s)", "schedules measured"]);
  const gains = search.progress.map(({ gain }) => 100 * gain);
  const confirmed = best.confirmed ? 100 * best.gain : NaN;
  return figure("progress", "The search's own estimates are optimistic; only the confirmed gain is claimed.", () => {
    const xs = search.progress.map((point) => (axis.value() ? point.measured : point.seconds));
    const twice = (list) => list.flatMap((value) => [value, value]);
    return new Plot({ title: axis.select.selectedOptions[0].text, extent: extent(xs, [0]) },
      { title: "gain over the baseline (%)", extent: extent(gains, [0, confirmed]) }, 280)
      .line(twice(xs).slice(1), twice(gains), BLUE).dots(xs, gains, BLUE).level(confirmed, RED, "7 4")
      .legend([["best so far", BLUE, "none"], ...(best.confirmed ? [["confirmed", RED, "7 4"]] : [])]).node;
  }, [axis]);
}

function contestFigure(run, contenders) {
  const { cost } = run.points;
  const names = [...contenders.map(({ name }) => name), ...(cost.length ? ["explored schedules"] : [])];
  const costs = contenders.flatMap((one) => [one.cost, one.cost_low, one.cost_high]);
  const plot = new Plot({ title: run.quantities[0].title, extent: extent(costs, cost) },
    { title: "contenders", names });
  contenders.forEach((one, row) =>
    plot.span(row, one.cost_low, one.cost_high, SKY, 8).dots([one.cost], [row], one.correct ? BLUE : GREY, 8));
  const ticks = spaced(cost.length, 400).map((i) => `M${plot.x(cost[i])} ${plot.y(contenders.length) - 8}v16`);
  plot.add(stroke(ticks.join(""), INK, { "stroke-opacity": 0.3 }));
  return figure("contenders", "Costs with their intervals. A grey contender gave wrong results.", () => plot.node);
}

function overviewFigure(runs) {
  const spreads = runs.map(({ analysis }) => analysis.baselines[0]);
  const column = (key) => spreads.map((spread) => (known(spread[key]) ? 100 * spread[key] : NaN));
  const [fastest, median, slowest] = ["fastest", "median", "slowest"].map(column);
  const winners = runs.map(({ analysis }) => (analysis.improved ? -100 * analysis.best.gain : NaN));
  const plot = new Plot({ title: "cost against the baseline (%)", extent: extent(fastest, slowest, winners, [0]) },
    { title: "runs", names: runs.map(({ name }) => name) });
  runs.forEach((_, row) => plot.span(row, fastest[row], slowest[row], SKY, 12));
  plot.add(stroke(`M${plot.x(0)} ${plot.top}V${plot.bottom}`, INK)).dots(median, range(runs.length), BLUE, 8)
    .dots(winners, range(runs.length), GREEN, 8)
    .legend([["fastest to slowest", SKY, "none"], ["median", BLUE], ["confirmed winner", GREEN], ["baseline", INK, "none"]]);
  return figure("spreads", "The spread of each run's enumerated schedules, and its winner.", () => plot.node);
}

function comparisonFigure(comparison, index) {
  const names = comparison.runs.map(({ folder }) => folder), costs = comparison.costs.map(unpack);
  const across = menu("Across", names), up = menu("Up", names, 1);
  const front = (run) => comparison.pareto.map(({ runs }) => runs[run].cost);
  const axis = (run) => ({
    title: `${shorten(names[run], 24)} (${comparison.runs[run].unit} per call)`,
    extent: extent(costs[run], front(run)),
  });
  return figure(`comparison-${index}`, "A dot for each schedule.", () => {
    const x = across.value(), y = up.value();
    return new Plot(axis(x), axis(y), 400).dots(costs[x], costs[y], BLUE).dots(front(x), front(y), ORANGE, 8)
      .legend([["schedule", BLUE], ["Pareto front", ORANGE]]).node;
  }, [across, up]);
}
