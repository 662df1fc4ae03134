// SPDX-License-Identifier: GPL-2.0-or-later
// Axes and marks. Drawings carry their looks in attributes, so that they can be saved as they are.

// Okabe and Ito's colours, and a scale that only gets lighter: both suit colour-blind readers.
const INK = "#1b1f24", GREY = "#8c949c", GRID = "#e8ebee", BLUE = "#0072b2", SKY = "#a9d6f2";
const ORANGE = "#e69f00", RED = "#d55e00", GREEN = "#009e73", PINK = "#cc79a7";
const RAMP = [[0, 34, 78], [67, 78, 108], [125, 124, 120], [188, 174, 108], [254, 232, 56]];
const WIDTH = 960;
const LETTER_WIDTH = 6.7;

function shade(share) {
  const position = (known(share) ? Math.min(Math.max(share, 0), 1) : 0.5) * (RAMP.length - 1);
  const below = Math.min(Math.floor(position), RAMP.length - 2);
  const mix = (low, i) => Math.round(low + (RAMP[below + 1][i] - low) * (position - below));
  return `rgb(${RAMP[below].map(mix)})`;
}

function drawing(width, height, title) {
  return svg("svg", {
    width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title,
    "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, fill: INK,
  });
}

const label = (x, y, text, anchor = "start", more = {}) =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, ...more }, text);
const stroke = (d, colour, more = {}) => svg("path", { d, stroke: colour, fill: "none", ...more });

/** Entries are a name, a colour and, for a line, its dashes. */
function legend(x, y, entries) {
  return svg("g", {}, entries.map(([name, colour, dashes]) => {
    const start = x;
    x += 42 + 6 * name.length;
    return [
      dashes === undefined
        ? svg("circle", { cx: start + 16, cy: y, r: 4, fill: colour })
        : stroke(`M${start} ${y}h22`, colour, { "stroke-width": 2, "stroke-dasharray": dashes }),
      label(start + 27, y, name),
    ];
  }));
}

function extent(...lists) {
  let low = Infinity, high = -Infinity;
  for (const list of lists)
    for (const value of list)
      if (known(value)) {
        low = Math.min(low, value);
        high = Math.max(high, value);
      }
  return low <= high ? [low, high] : [0, 1];
}

function scale([low, high], from, to, whole = false) {
  const margin = (high - low) * 0.03 || Math.abs(low) * 0.01 || 1;
  const least = low - margin, span = high + margin - least;
  const power = 10 ** Math.floor(Math.log10(span / 8));
  const round = [1, 2, 5, 10].map((n) => n * power).find((size) => span / size <= 8);
  const step = whole ? Math.max(round, 1) : round, first = Math.ceil(least / step);
  const place = (value) => +(from + ((value - least) / span) * (to - from)).toFixed(1);
  place.invert = (pixel) => least + ((pixel - from) / (to - from)) * span;
  place.ticks = range(Math.floor((least + span) / step) - first + 1).map((i) => (first + i) * step);
  place.format = (value) => fixed(value, Math.min(Math.max(-Math.floor(Math.log10(step)), 0), 12));
  return place;
}

class Plot {
  /** An axis has a `title` with its unit, and an `extent`; or, for y, the `names` of rows. */
  constructor(x, y, height = 340) {
    if (y.names) height = 80 + 26 * y.names.length;
    Object.assign(this, { left: y.names ? 230 : 76, right: WIDTH - 16, top: 28, bottom: height - 42 });
    this.node = drawing(WIDTH, height, `${y.title} against ${x.title}`);
    this.x = scale(x.extent, this.left, this.right, x.whole);
    for (const tick of this.x.ticks)
      this.add(stroke(`M${this.x(tick)} ${this.top}V${this.bottom}`, GRID),
        label(this.x(tick), this.bottom + 12, this.x.format(tick), "middle"));
    this.add(label((this.left + this.right) / 2, height - 10, x.title, "middle"));
    if (y.names) this.drawRows(y.names);
    else this.drawY(y);
    this.add(stroke(`M${this.left} ${this.top}V${this.bottom}H${this.right}`, GREY));
  }

  drawY({ title, extent }) {
    this.y = scale(extent, this.bottom, this.top);
    for (const tick of this.y.ticks)
      this.add(stroke(`M${this.left} ${this.y(tick)}H${this.right}`, GRID),
        label(this.left - 6, this.y(tick), this.y.format(tick), "end"));
    this.add(label(-(this.top + this.bottom) / 2, 10, title, "middle", { transform: "rotate(-90)" }));
  }

  drawRows(names) {
    this.y = (row) => this.top + 18 + 26 * row;
    this.add(names.map((name, row) => label(this.left - 8, this.y(row), shorten(name, 34), "end")));
  }

  add(...marks) {
    fill(this.node, {}, marks);
    return this;
  }

  /** One path, with one dot for all the points that share a pixel. */
  dots(xs, ys, colour, size = xs.length > 2000 ? 2.5 : 5) {
    const pixels = new Set(), parts = [];
    for (let i = 0; i < xs.length; i++) {
      if (!known(xs[i]) || !known(ys[i])) continue;
      const x = this.x(xs[i]), y = this.y(ys[i]), pixel = Math.round(x) * 4096 + Math.round(y);
      if (!pixels.has(pixel)) parts.push(`M${x} ${y}h0`);
      pixels.add(pixel);
    }
    return this.add(stroke(parts.join(""), colour, { "stroke-width": size, "stroke-linecap": "round" }));
  }

  line(xs, ys, colour, dashes = "none") {
    const points = xs.flatMap((x, i) => (known(x) && known(ys[i]) ? `${this.x(x)} ${this.y(ys[i])}` : []));
    const style = { "stroke-width": 1.8, "stroke-dasharray": dashes };
    return this.add(points.length > 0 && stroke(`M${points.join("L")}`, colour, style));
  }

  level(y, colour, dashes) {
    return this.line([this.left, this.right].map(this.x.invert), [y, y], colour, dashes);
  }

  /** A horizontal bar in a plot of rows. */
  span(row, low, high, colour, thickness) {
    return this.add(known(low) && known(high) &&
      stroke(`M${this.x(low)} ${this.y(row)}H${this.x(high)}`, colour, { "stroke-width": thickness }));
  }

  legend(entries) {
    return this.add(legend(this.left, 12, entries));
  }

  /** Where on the x axis a mouse event happened. */
  pointed(event) {
    const point = new DOMPoint(event.clientX, event.clientY);
    return this.x.invert(point.matrixTransform(this.node.getScreenCTM().inverse()).x);
  }
}
