// Training curves, and the colour that stands for each model.

const CHART = { width: 300, height: 180, left: 46, right: 16, top: 8, bottom: 24 };
const COLOURS = 6;
const COLOURED = [
  ...new Set([...DATA.models, ...DATA.curves.flatMap(({ lines }) => lines.map(({ run }) => run))]),
];

const colourOf = (name) => `colour-${COLOURED.indexOf(name) % COLOURS}`;
const swatch = (name) => COLOURED.includes(name) && html("span", { class: `swatch ${colourOf(name)}` });

function showCurves(curves) {
  const runs = new Set(curves.flatMap(({ lines }) => lines.map(({ run }) => run)));
  byId("training").hidden = !runs.size;
  byId("runs").append(
    ...[...runs].map((run) => html("span", {}, swatch(run), run)),
    html("span", { class: "right" }, "by step · thin: training · with dots: validation"),
  );
  for (const curve of curves) byId(curve.main ? "main-curves" : "other-curves").append(chart(curve));
}

/** Round numbers that enclose `values`, and the scale that puts them between `from` and `to`. */
function axis(values, from, to) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const low = Math.floor(least / step);
  const count = Math.max(Math.ceil(most / step) - low, 1);
  const ticks = Array.from({ length: count + 1 }, (_, index) => (low + index) * step);
  return { ticks, at: (value) => +(from + ((value / step - low) / count) * (to - from)).toFixed(1) };
}

function chart({ title, lines }) {
  const { width, height, left, right, top, bottom } = CHART;
  const points = lines.flatMap((line) => line.points);
  const x = axis([0, ...points.map(([step]) => step)], left, width - right);
  const y = axis(
    points.map(([, value]) => value),
    height - bottom,
    top,
  );
  const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }).format;
  const line = ({ run, split, points }) => {
    const dot = ([step, value]) =>
      svg(
        "circle",
        { cx: x.at(step), cy: y.at(value), r: 2.6 },
        svg("title", {}, `${run}, step ${step}: ${value}`),
      );
    const path = svg("polyline", {
      points: points.map(([step, value]) => [x.at(step), y.at(value)]).join(" "),
    });
    const dotted = split !== "train" || points.length === 1;
    return svg("g", { class: `${colourOf(run)} ${split}` }, path, dotted && points.map(dot));
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} by step` },
    y.ticks.map((tick) => [
      svg("line", { x1: left, x2: width - right, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: left - 6, y: y.at(tick) + 3, "text-anchor": "end" }, short(tick)),
    ]),
    x.ticks.map((tick) =>
      svg("text", { x: x.at(tick), y: height - 8, "text-anchor": "middle" }, short(tick)),
    ),
    lines.map(line),
  );
  return html("figure", {}, html("figcaption", {}, title), picture);
}
