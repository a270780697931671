// The knowledge graph: subjects on the left, objects on the right, and an arrow for each triple.

const GRAPH = { row: 28, subject: 200, object: 480, relation: 190, bend: 44 };

/** Both texts' triples by subject, the summary's first, without those that are only the start of another. */
function mergedTriples(ofSource, ofSummary) {
  const merged = new Map();
  for (const [side, triples] of Object.entries({ summary: ofSummary, source: ofSource })) {
    for (const { parts, places } of triples) {
      const keys = parts.map((part) => part.toLowerCase().replace(/^(the|an?) /, ""));
      const id = keys.join("\n");
      merged.set(id, { parts, keys, ...merged.get(id), [side]: places });
    }
  }
  const all = [...merged.values()];
  const subjects = all.map(({ keys }) => keys[0]);
  const saysLess = ({ keys, summary }) =>
    !summary && [...merged.keys()].some((id) => id.startsWith(`${keys.join("\n")} `));
  return all
    .filter((triple) => !saysLess(triple))
    .sort((one, other) => subjects.indexOf(one.keys[0]) - subjects.indexOf(other.keys[0]));
}

/** `point` is called with the places in the source of the triple that is pointed at, and then with none. */
function graphPanel(ofSource, ofSummary, point) {
  const triples = mergedTriples(ofSource, ofSummary);
  if (!triples.length) return html("p", { class: "faint" }, "No triples were found.");
  const level = (index) => (index + 0.5) * GRAPH.row;
  const nodesOf = (part, width) => {
    const nodes = new Map();
    triples.forEach(({ parts, keys, summary }, index) => {
      if (!keys[part]) return;
      const name = parts[part];
      if (!nodes.has(keys[part]))
        nodes.set(keys[part], { name, label: fitted(name, width), y: level(index) });
      nodes.get(keys[part]).inSummary ||= Boolean(summary);
    });
    return nodes;
  };
  const [subjects, objects] = [nodesOf(0, GRAPH.subject), nodesOf(2, GRAPH.object)];
  const relations = triples.map(({ parts }) => fitted(parts[1], GRAPH.relation));
  const room = (labels) => Math.max(0, ...labels.map(textWidth)) + 20;
  const [subjectRoom, objectRoom] = [subjects, objects].map((nodes) =>
    room([...nodes.values()].map(({ label }) => label)),
  );
  const relationStart = subjectRoom + GRAPH.bend;
  const relationEnd = relationStart + room(relations);
  const objectStart = relationEnd + GRAPH.bend;

  const node = ({ name, label, y, inSummary }, leftEdge) => {
    const width = textWidth(label) + 18;
    return svg(
      "g",
      { class: `node ${inSummary ? "in-summary" : ""}` },
      svg("title", {}, name),
      svg("rect", { x: leftEdge(width), y: y - 11, width, height: 22, rx: 11 }),
      svg("text", { x: leftEdge(width) + 9, y: y + 4 }, label),
    );
  };
  const bend = (x, from, to) =>
    `C${x + GRAPH.bend / 2} ${from} ${x + GRAPH.bend / 2} ${to} ${x + GRAPH.bend} ${to}`;
  const edge = ({ parts, keys, source, summary }, index) => {
    const [from, y, to] = [subjects.get(keys[0])?.y ?? level(index), level(index), objects.get(keys[2])?.y];
    const arrow = to ? `${bend(relationEnd, y, to)}m-6 -3.5l6 3.5l-6 3.5` : "";
    const [enter, leave] = [() => point(source ?? []), () => point([])];
    return svg(
      "g",
      {
        class: `edge ${source && summary ? "both" : source ? "source" : "summary"}`,
        onpointerenter: enter,
        onpointerleave: leave,
      },
      svg("title", {}, parts.join(" · ")),
      svg("path", { d: `M${subjectRoom} ${from}${bend(subjectRoom, from, y)}H${relationEnd}${arrow}` }),
      svg(
        "text",
        { x: (relationStart + relationEnd) / 2, y: y - 5, "text-anchor": "middle" },
        relations[index],
      ),
    );
  };
  const [width, height] = [objectStart + objectRoom, triples.length * GRAPH.row + 6];
  const picture = svg(
    "svg",
    {
      class: "graph",
      width,
      height,
      viewBox: `0 -5 ${width} ${height}`,
      "aria-label": "Knowledge graph",
      ...FIGURE_FONT,
    },
    triples.map(edge),
    [...subjects.values()].map((subject) => node(subject, (width) => subjectRoom - width)),
    [...objects.values()].map((object) => node(object, () => objectStart)),
  );
  const legend = Object.entries({ source: "in the source", summary: "in the summary", both: "in both" });
  return [
    html(
      "p",
      { class: "row faint" },
      legend.map(([kind, name]) => html("span", {}, html("span", { class: `swatch ${kind}` }), name)),
    ),
    html("div", { class: "scrolls tall", tabindex: 0 }, picture),
  ];
}
