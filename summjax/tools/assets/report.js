// The page as a whole: the score tables, and which examples are shown in which order.

const EXAMPLES_A_PAGE = 10;
const [order, metric, model, search] = ["order", "metric", "model", "search"].map(byId);
let listed = [];
let first = 0;
let lastRequest = null;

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

/** Smaller comes first, and an example without that score last. */
function sortKey({ summaries }) {
  const scores = summaries.map((summary) => summary.scores[metric.value]);
  const score = scores[model.selectedIndex];
  if (score === undefined) return Number.MAX_VALUE;
  return { best: -score, worst: score, spread: Math.min(...scores) - Math.max(...scores) }[order.value];
}

function listExamples() {
  const sought = search.value.trim().toLowerCase();
  const texts = (example) => [
    example.source,
    ...example.references,
    ...example.summaries.map(({ text }) => text),
  ];
  listed = DATA.examples.filter((example) =>
    texts(example).some((text) => text.toLowerCase().includes(sought)),
  );
  if (order.value !== "data") listed.sort((one, other) => sortKey(one) - sortKey(other));
  showPage(0);
}

async function showPage(start) {
  first = start;
  const shown = listed.slice(start, start + EXAMPLES_A_PAGE);
  const request = (lastRequest = Promise.all(
    shown.map((example, place) => exampleCard(example, place === 0)),
  ));
  const cards = await request;
  if (request !== lastRequest) return;
  byId("examples").replaceChildren(...cards);
  const end = start + shown.length;
  byId("position").textContent = end ? `${start + 1}–${end} of ${listed.length}` : "No example has that text";
  byId("previous").disabled = start === 0;
  byId("next").disabled = byId("more").hidden = end === listed.length;
  if (byId("examples-title").getBoundingClientRect().top < 0) byId("examples-title").scrollIntoView();
}

function start() {
  const { count, examples, models } = DATA;
  const part =
    examples.length < count ? `, of which the first ${examples.length.toLocaleString("en")} are shown` : "";
  document.title = `Summarization report: ${DATA.data}`;
  byId("subject").textContent =
    `${DATA.data} · ${counted(models.length, "model")} · ${counted(count, "example")}${part}`;
  byId("tables").append(...DATA.tables.map(scoreTable));
  byId("footnotes").textContent = DATA.footnotes.join("\n");
  byId("notes").textContent = DATA.notes.join("\n");
  showCurves(DATA.curves);

  examples.forEach((example, index) => (example.number = index + 1));
  const metrics = new Set(examples.flatMap(({ summaries }) => Object.keys(summaries[0].scores)));
  metric.append(...[...metrics].map((name) => new Option(name)));
  model.append(...models.map((name) => new Option(name)));
  for (const choice of [metric, model]) {
    choice.addEventListener("input", () => {
      if (order.value === "data") order.value = "best";
    });
  }
  byId("controls").addEventListener("input", listExamples);
  byId("previous").addEventListener("click", () => showPage(Math.max(first - EXAMPLES_A_PAGE, 0)));
  byId("next").addEventListener("click", () => showPage(first + EXAMPLES_A_PAGE));
  byId("more").addEventListener("click", () =>
    showPage(first + EXAMPLES_A_PAGE).then(() => byId("examples-title").focus()),
  );
  listExamples();
}

start();
