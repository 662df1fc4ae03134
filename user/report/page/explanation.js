// SPDX-License-Identifier: GPL-2.0-or-later
// What limits the code, what changed, and what to run next: the page's side of `ordo explain`.

const limitName = (name) => name.replace("_", " ");
const fileName = (path) => path.split("/").pop();
const code = (text) => html("code", {}, text);

const bar = (share, marked) => html("div", { class: marked ? "bar marked" : "bar" },
  html("div", { style: `width: ${Math.max(0, Math.min(100 * share || 0, 100))}%` }));

function citationTable({ name, instructions }) {
  const figures = { chain: ["#cycles", (value) => fixed(value, 1)], mispredictions: ["#taken", percent] };
  const [heading, format] = Object.hasOwn(figures, name) ? figures[name] : [];
  return table([name === "chain" ? "the chain" : "instruction", "where", "#times a call", ...(heading ? [heading] : [])],
    instructions.map(({ text, place, file, line, times, figure }) =>
      [code(text), file ? `${fileName(file)}:${line}` : place, whole(times), ...(heading ? [format(figure)] : [])]),
    { class: "cited" });
}

function judgementPart(id, title, { text, limit, also, cost, instructions, bounds }) {
  const named = ({ name }) => name === limit || name === also;
  return html("div", { id },
    html("h3", {}, `${title}: ${brief(cost)} estimated cycles a call`, known(instructions) && `, ${whole(instructions)} instructions`),
    html("p", { class: "judgement" }, prose(text)),
    bounds.length > 0 && table(["limit", "#cycles", "#share", "", "found from"], bounds.map((bound) => [
      html(named(bound) ? "strong" : "span", {}, limitName(bound.name)),
      known(bound.cycles) ? fixed(bound.cycles, 1) : "cannot tell",
      known(bound.cycles) ? percent(bound.cycles / cost) : "–",
      bar(bound.cycles / cost, named(bound)), prose(bound.text)]), { class: "bounds" }),
    bounds.filter((bound) => named(bound) && bound.instructions.length).map(citationTable));
}

function linesTable(lines, changes) {
  const compares = known(lines[0].winner);
  const changed = ({ removed, added, rules }) => [
    removed.length > 0 && html("div", {}, `fewer: ${removed.join(", ")}`),
    added.length > 0 && html("div", {}, `more: ${added.join(", ")}`),
    changes.filter(({ rule }) => rules.includes(rule)).map(({ kind, text, rule, gain }) =>
      html("div", {}, "by ", kind === "shape" ? text : code(rule), known(gain) && `, ${percent(gain)} in all`))];
  return [
    table(["line", "source", "#baseline", ...(compares ? ["#winner", "change"] : [])],
      lines.map((line) => [`${fileName(line.file)}:${line.line}`, line.text && code(line.text), whole(line.baseline),
        ...(compares ? [whole(line.winner), changed(line)] : [])]), { id: "lines" }),
    note("The figures are the instructions that run in a call."),
  ];
}

const adviceSection = (id, { command, text }) =>
  section(id, "What to do next", command && html("pre", {}, command), html("p", {}, prose(text)));

function explanationSections({ explanation }) {
  const { measured, baseline, winner, caveats, changes, lines, lines_note, next } = explanation;
  return [
    measured && section("limits", "What limits it",
      judgementPart("baseline-limits", "The baseline", baseline),
      winner && judgementPart("winner-limits", "The winner", winner),
      caveats.map((caveat) => note(`Caveat: ${caveat}.`))),
    (changes.length > 0 || lines.length > 0) && section("changes", changes.length ? "What changed" : "The hot lines",
      changes.length > 0 && table(["#gain, roughly", "from"], changes.map(({ gain, text }) => [known(gain) ? percent(gain) : "untimed", prose(text)]), { id: "gains" }),
      lines.length > 0 && linesTable(lines, changes),
      lines_note && note(prose(lines_note))),
    adviceSection("next", next),
  ];
}

const functionName = (one) => one.demangled ?? one.name;

function programHeader({ command, program }) {
  const improved = program.runs > 0 && program.gain_low > 0;
  return html("header", { id: "program", class: improved ? "verdict improved" : "verdict" },
    html("h1", {}, code(command),
      improved ? ` takes ${percent(program.gain)} less time` : program.runs ? " is not clearly faster" : " stays as it is"),
    program.runs > 0 && html("p", {}, `Its gain is ${interval(program)}, over ${whole(program.runs)} runs of each.`));
}

function functionsSection(functions) {
  const limit = (judgement) => judgement && limitName(judgement.limit ?? "cannot tell");
  const limits = ({ explanation: own }) => [limit(own?.baseline), own?.winner && ` → ${limit(own.winner)}`];
  return section("functions", "Functions",
    table(["function", "#share", "", "#gain", "limit", "note"], functions.map((one) =>
      [code(functionName(one)), percent(one.share), bar(one.share, one.kept), one.kept ? percent(one.gain) : "–",
        limits(one), one.reason ?? (one.kept && one.source && one.start && `from ${one.start}`)])),
    note("A share is of the program's time, and a gain of the function's own."));
}
