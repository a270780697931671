// One example: the source, shaded for the summary that is pointed at, and the figures of the chosen one.

const SHORT_SOURCE = 700; // In characters. A longer one's heat map starts folded.
const CHOOSING_KEYS = ["Enter", "ArrowLeft", "ArrowRight", "Home", "End"];

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const inspection = await new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
  inspection.attention &&= inspection.attention.map((row) =>
    row.map((level) => level / DATA.attentionLevels),
  );
  return inspection;
}

/** The source beside its summaries. It shows one model's view at a time. */
function sourceSide(number) {
  const box = html("div", { class: "source-box", tabindex: 0 });
  const legend = html("span", { class: "row faint right legend" });
  const readout = html("p", { class: "readout faint", "aria-live": "polite" });
  const header = html("header", { class: "row" }, html("h3", { class: "label" }, `Source ${number}`), legend);
  const show = (model, view) => {
    if (box.firstChild === view.passage.element) return;
    const scrolled = box.scrollTop;
    box.replaceChildren(view.passage.element);
    box.scrollTop = scrolled;
    refill(legend, html("span", {}, swatch(model), model), view.legend);
  };
  return { element: html("section", { class: "source-side" }, header, box, readout), readout, show };
}

function systemHeader(model, scores) {
  const score = ([title, value]) =>
    html("span", { title }, `${title.replace("ROUGE", "R")} `, html("b", {}, value.toFixed(1)));
  return html(
    "header",
    { class: "row" },
    html("h4", {}, swatch(model), model),
    html("span", { class: "row faint right scores" }, Object.entries(scores).map(score)),
  );
}

/** `preferred` is the place of the model to choose at first, or -1. Matches of `sought` are marked. */
async function exampleCard(example, { isFirst, preferred, sought }) {
  const inspections = await Promise.all(example.summaries.map(({ inspection }) => unpacked(inspection)));
  const source = sourceSide(example.number);
  const heatMapBox = figureBox("Attention heat map", isFirst || example.source.length < SHORT_SOURCE);
  const graphBox = figureBox("Knowledge graph", isFirst);
  let chosen = null;

  const systems = example.summaries.map((summary, index) => {
    const [model, inspection] = [DATA.models[index], inspections[index]];
    let view = null;
    const showSource = () =>
      source.show(model, (view ??= new SourceView(example, summary, inspection, sought)));
    const passage = summaryText(summary, inspection, sought, (steps) => {
      refill(source.readout);
      if (!steps) return view?.rest();
      showSource();
      const word = html("b", {}, passage.spelling(inspection.written[steps[0]]));
      refill(source.readout, word, provenance(inspection, steps[0]), " attends to", view.attend(steps));
    });
    const drawHeatMap = () =>
      heatMapPanel(
        inspection,
        tokenLabels(passage, inspection.written, inspection.writtenContinues),
        tokenLabels(view.passage, inspection.read, inspection.readContinues),
        `attention-${example.number}-${model.replace(/[^\p{L}\d]+/gu, "-")}`,
      );
    const drawGraph = () =>
      graphPanel(example.triples, summary.triples ?? [], (places) => view.highlight(places));
    const choose = () => {
      if (chosen === system) return;
      chosen?.element.removeAttribute("aria-current");
      chosen = system;
      element.setAttribute("aria-current", "true");
      showSource();
      if (inspection.attention) heatMapBox.show(model, drawHeatMap);
      if (example.triples) graphBox.show(model, drawGraph);
    };
    // Focus alone chooses nothing, because Tab passes the other summaries on its way to the figures.
    const element = html(
      "section",
      {
        class: `system ${colourOf(model)}`,
        onclick: choose,
        onkeydown: ({ key }) => CHOOSING_KEYS.includes(key) && choose(),
        onfocusin: showSource,
        onfocusout: () => chosen.showSource(),
        onpointerenter: showSource,
        onpointerleave: () => chosen.showSource(),
      },
      systemHeader(model, summary.scores),
      passage.element,
      summaryNotes(summary, passage, inspection),
    );
    const system = { element, choose, showSource };
    return system;
  });
  (systems.find((_, index) => inspections[index].attention) ?? systems[0]).choose();
  systems[preferred]?.choose();

  const reference = (text) =>
    html(
      "section",
      { class: "reference" },
      html("h4", { class: "label" }, "Reference"),
      new Passage(text, [], sought).element,
    );
  const summaries = html(
    "div",
    { onfocusin: revealFocus },
    example.references.map(reference),
    systems.map(({ element }) => element),
  );
  return html(
    "article",
    { class: "card example", "data-number": example.number },
    html("div", { class: "sides" }, source.element, summaries),
    heatMapBox.element,
    graphBox.element,
  );
}
