// The attention heat map. It carries its own light colours, so that it stands alone once it is saved.

const CELL = 18;
const MOST_COLUMNS = 54;
const [FAINTEST, STRONG] = [0.02, 0.25]; // Peaks of a column that is never kept, and always.
const MOST_COVERED = 10;
const JOINER = "·";
const FONT_SLACK = 1.15; // A saved figure may be shown in a wider font.
const PAINTS = { heat: "#1a56b8", generated: "#d9730d", covered: "#7c5cd6" };

/** The tokens' spellings, with a joiner on each side where their word goes on. */
function tokenLabels(passage, tokens, continuing) {
  const continues = new Set(continuing);
  const joint = (index) => (continues.has(index) ? JOINER : "");
  return tokens.map((place, index) => printable(joint(index) + passage.spelling(place) + joint(index + 1)));
}

/**
 * Each row's strongest column, those with most coverage, and as many others as fit. They are in order, with null
 * for a stretch that is left out.
 */
function attendedColumns({ attention, coverage, read }) {
  const all = [...read.keys()];
  const placed = all.filter((column) => Array.isArray(read[column]));
  const kept = new Set(attention.map((row) => descending(placed, row)[0]));
  descending(all, coverage).forEach((column, rank) => {
    if (coverage[column] >= (rank < MOST_COVERED ? FAINTEST : 1)) kept.add(column);
  });
  const shows = (column) => kept.has(column) || (kept.has(column - 1) && kept.has(column + 1));
  const layout = () =>
    all.flatMap((column) => (shows(column) ? [column] : !column || shows(column - 1) ? [null] : []));
  const peaks = all.map((column) => Math.max(...attention.map((row) => row[column])));
  for (const column of descending(all, peaks)) {
    if (peaks[column] < FAINTEST || (peaks[column] < STRONG && layout().length >= MOST_COLUMNS - 1)) break;
    kept.add(column);
  }
  return layout();
}

/** `columns` are the places of the source's tokens to show. With `shorten`, long labels are cut. */
function heatMap(inspection, rowNames, sourceNames, columns, { shorten = false } = {}) {
  const { attention, coverage, pGen } = inspection;
  const label = (name) => (shorten ? fitted(name, 150) : name);
  const names = columns.map((column) => (column === null ? "…" : label(sourceNames[column])));
  const labels = rowNames.map(label);
  const hasPieces = inspection.readContinues.length + inspection.writtenContinues.length > 0;
  const language = languageOf(names.join(""));
  const slant = language ? 90 : 60; // Chinese characters stand upright, and a slanted word would cross them.
  const angle = (slant * Math.PI) / 180;
  const widest = (texts) => Math.ceil(FONT_SLACK * Math.max(0, ...texts.map(textWidth)));
  const labelEnd = widest([...labels, "coverage"]) + 8;
  const left = labelEnd + (pGen ? 52 : 8);
  const top = Math.ceil(widest(names) * Math.sin(angle)) + 22;
  const [right, bottom] = [left + columns.length * CELL, top + labels.length * CELL];
  const labelTips = names.map((name, place) => left + (place + 1) * CELL + widest([name]) * Math.cos(angle));
  const [width, height] = [Math.ceil(Math.max(right, left + 290, ...labelTips)) + 20, bottom + 76];
  const peak = Math.max(...attention.map((row) => Math.max(...row))) || 1;
  const fullest = Math.max(1, ...coverage);

  const box = (paint, x, y, width, height, more = {}, tip = "") =>
    svg(
      "rect",
      { x, y, width, height, class: paint, fill: PAINTS[paint], ...more },
      tip && svg("title", {}, tip),
    );
  const text = (x, y, content, anchor = "start", more = {}) =>
    svg("text", { x, y, "text-anchor": anchor, ...more }, content);
  const muted = { "fill-opacity": 0.65, "font-size": 10 };
  const outline = { fill: "none", stroke: "currentColor", "stroke-opacity": 0.25 };

  const columnOf = (column, place) => {
    const x = left + place * CELL;
    const middle = x + CELL / 2;
    const name =
      column === null || (language && names[place].length === 1)
        ? text(middle, top - 6, names[place], "middle")
        : text(0, 0, names[place], "start", {
            transform: `translate(${middle + 4} ${top - 5}) rotate(-${slant})`,
          });
    if (column === null) return name;
    const cells = attention.map((row, step) => {
      if (!row[column]) return null;
      const tip = `${rowNames[step]} → ${sourceNames[column]}: ${percent(row[column])}`;
      const strength = { "fill-opacity": (row[column] / peak).toFixed(3) };
      return box("heat", x, top + step * CELL, CELL, CELL, strength, tip);
    });
    const bar = +((coverage[column] / fullest) * 30).toFixed(1);
    return [name, cells, box("covered", x + 3, bottom + 38 - bar, CELL - 6, bar, {}, `${coverage[column]}`)];
  };
  const rowOf = (label, step) => {
    const y = top + step * CELL;
    const bar = pGen && [
      box("generated", labelEnd + 6, y + 4, 40, 10, { "fill-opacity": 0.16 }),
      box("generated", labelEnd + 6, y + 4, 40 * pGen[step], 10, {}, `p_gen ${pGen[step]}`),
    ];
    return [text(labelEnd, y + 13, label, "end"), bar];
  };
  const once = +(bottom + 38 - 30 / fullest).toFixed(1);
  const shades = Array.from({ length: 20 }, (_, index) =>
    box("heat", left + 10 + index * 5, bottom + 54, 5, 10, { "fill-opacity": (index + 1) / 20 }),
  );
  return svg(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      class: "heat-map",
      role: "img",
      "aria-label": "Attention: a row for each token of the summary, a column for each of the source",
      lang: language,
      color: "#111111",
      fill: "currentColor",
      ...FIGURE_FONT,
    },
    svg("rect", { class: "paper", width, height, fill: "#ffffff" }),
    svg("g", { "shape-rendering": "crispEdges" }, columns.map(columnOf), labels.map(rowOf), shades),
    svg("rect", { x: left, y: top, width: right - left, height: bottom - top, ...outline }),
    pGen && text(labelEnd + 26, top - 6, "p_gen", "middle", muted),
    text(left - 8, bottom + 34, "coverage", "end", muted),
    svg("path", { d: `M${left} ${bottom + 38}H${right}`, ...outline }),
    svg("path", { d: `M${left} ${once}H${right}`, ...outline, "stroke-dasharray": "3 3" }),
    text(right + 4, once + 3, "1", "start", muted),
    text(left - 8, bottom + 63, "attention", "end", muted),
    text(left, bottom + 63, "0", "start", muted),
    text(left + 114, bottom + 63, peak.toFixed(2), "start", muted),
    hasPieces && text(left + 150, bottom + 63, `${JOINER} marks where a word goes on`, "start", muted),
  );
}

/** The figure, with its buttons. `name` is that of the saved file. */
function heatMapPanel(inspection, rowNames, sourceNames, name) {
  const long = sourceNames.length > MOST_COLUMNS;
  const frame = html("div", { class: "scrolls", tabindex: 0 });
  const columns = () => (long && !toggle.checked ? attendedColumns(inspection) : [...sourceNames.keys()]);
  const figure = (options) => heatMap(inspection, rowNames, sourceNames, columns(), options);
  const draw = () => frame.replaceChildren(figure({ shorten: true }));
  const toggle = html("input", { type: "checkbox", onchange: draw });
  draw();
  const tools = html(
    "div",
    { class: "row faint" },
    `Coverage loss ${inspection.coverageLoss.toFixed(2)} a token`,
    long && html("label", {}, toggle, ` all ${sourceNames.length} tokens, not only the most attended`),
    html("button", { class: "right save-svg", onclick: () => saveSvg(figure(), name) }, "Save SVG"),
    html("button", { class: "save-png", onclick: () => savePng(figure(), name) }, "Save PNG"),
  );
  return [tools, frame];
}
