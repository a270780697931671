// The page as a whole, and its score tables.

function scoreTable([header, ...rows]) {
  const cell = (text) => {
    const [value, ...details] = text.split("\n");
    return html(
      "td",
      {},
      value,
      details.map((detail) => html("small", {}, detail)),
    );
  };
  const row = ([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, swatch(name), name), cells.map(cell));
  const head = html(
    "tr",
    {},
    header.map((title) => html("th", { scope: "col" }, title)),
  );
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
  return html("div", { class: "scrolls", tabindex: 0 }, table);
}

/** `seen` is null for a model that keeps no record of its training data. */
function seenNote(seen, index) {
  if (seen === null) return null;
  const share = `${seen.toLocaleString("en")} of the ${counted(DATA.count, "scored example")}`;
  const text = `${DATA.models[index]} saw ${share} in training${seen ? ", which inflates its scores" : ""}`;
  return html("p", { class: seen ? "alarm" : "faint" }, text);
}

function start() {
  const { count, examples, models } = DATA;
  const part =
    examples.length < count ? `, of which the first ${examples.length.toLocaleString("en")} are shown` : "";
  document.title = `Summarization report: ${DATA.data}`;
  byId("subject").textContent =
    `${DATA.data} · ${counted(models.length, "model")} · ${counted(count, "example")}${part}`;
  byId("tables").append(...DATA.tables.map(scoreTable));
  refill(byId("seen"), DATA.seenInTraining.map(seenNote));
  byId("footnotes").textContent = DATA.footnotes.join("\n");
  byId("notes").textContent = DATA.notes.join("\n");
  showCurves(DATA.curves);
  startListing();
}

start();
