// The attention heat map. It carries its own light colours, so that it stands alone once it is saved.

const CELL = 18;
const MOST_COLUMNS = 54;
const [FAINTEST, STRONG] = [0.02, 0.25]; // Peaks of a column that is never kept, and always.
const FIGURE_FONT = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12 };
const PAINTS = { heat: "#1a56b8", generated: "#d9730d", covered: "#7c5cd6" };
const PNG_SCALE = 4;
const LONGEST_PNG_SIDE = 16000; // Browsers draw no larger canvas.

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FIGURE_FONT["font-size"]}px ${FIGURE_FONT["font-family"]}`;
const textWidth = (text) => ruler.measureText(text).width;

/** At most `width` wide, and without the characters that XML forbids. */
function fitted(text, width) {
  const clean = text.replace(/[\s\p{Cc}\p{Cs}\ufffe\uffff]+/gu, " ");
  const characters = Array.from(clean).slice(0, width);
  if (textWidth(clean) <= width) return clean;
  while (textWidth(`${characters.join("")}…`) > width) characters.pop();
  return `${characters.join("")}…`;
}

/** Each row's strongest column and as many others as fit, in order, with null for a stretch that is left out. */
function attendedColumns({ attention, read }) {
  const all = [...read.keys()];
  const placed = all.filter((column) => Array.isArray(read[column]));
  const kept = new Set(attention.map((row) => descending(placed, row)[0]));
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

const descending = (places, values) => [...places].sort((one, other) => values[other] - values[one]);

function heatMap(workings, rowNames, sourceNames, everything) {
  const { attention, coverage, pGen } = workings;
  const columns = everything ? [...sourceNames.keys()] : attendedColumns(workings);
  const names = columns.map((column) => (column === null ? "…" : fitted(sourceNames[column], 110)));
  const labels = rowNames.map((name) => fitted(name, 130));
  const language = languageOf(names.join(""));
  const slant = language ? 90 : 60; // Chinese characters stand upright, and a slanted word would cross them.
  const widest = (texts) => Math.ceil(Math.max(0, ...texts.map(textWidth)));
  const labelEnd = widest([...labels, "coverage"]) + 8;
  const left = labelEnd + (pGen ? 52 : 8);
  const top = Math.ceil(widest(names) * Math.sin((slant * Math.PI) / 180)) + 22;
  const [right, bottom] = [left + columns.length * CELL, top + labels.length * CELL];
  const [width, height] = [Math.max(right + 56, left + 250), bottom + 76];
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
      const tip = `${labels[step]} → ${names[place]}: ${percent(row[column])}`;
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
  );
}

const percent = (share) => `${Math.round(100 * share)}%`;
const markupOf = (figure) => new XMLSerializer().serializeToString(figure);

function saveSvg(figure, name) {
  download(`${name}.svg`, new Blob([markupOf(figure)], { type: "image/svg+xml" }));
}

async function savePng(figure, name) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markupOf(figure))}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, LONGEST_PNG_SIDE / Math.max(image.width, image.height));
  const canvas = html("canvas", {
    width: Math.floor(image.width * scale),
    height: Math.floor(image.height * scale),
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, blob));
}

/** The figure, with its buttons. `name` is that of the saved file. */
function heatMapPanel(workings, rowNames, sourceNames, name) {
  const long = sourceNames.length > MOST_COLUMNS;
  const frame = html("div", { class: "scrolls", tabindex: 0 });
  const draw = (everything) => frame.replaceChildren(heatMap(workings, rowNames, sourceNames, everything));
  const toggle = html("input", { type: "checkbox", onchange: () => draw(toggle.checked) });
  draw(!long);
  const tools = html(
    "div",
    { class: "row faint" },
    `Coverage loss ${workings.coverageLoss.toFixed(2)} a token`,
    long && html("label", {}, toggle, ` all ${sourceNames.length} tokens, not only the most attended`),
    html("button", { class: "right", onclick: () => saveSvg(frame.firstChild, name) }, "Save SVG"),
    html("button", { onclick: () => savePng(frame.firstChild, name) }, "Save PNG"),
  );
  return [tools, frame];
}
