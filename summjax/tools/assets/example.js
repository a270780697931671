// One example: the source, shaded for the summary that is pointed at, and the figures of the chosen one.

const SHORT_SOURCE = 700; // In characters. A longer one's heat map starts folded.

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const workings = await new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
  workings.attention &&= workings.attention.map((row) => row.map((level) => level / DATA.attentionLevels));
  return workings;
}

const sample = (name, text) => html("span", { class: name }, text);

/** The source as one model saw it. */
class SourceView {
  constructor(example, summary, workings) {
    const { read = [], sentences = [], coverage = [] } = (this.workings = workings);
    const stated = (example.triples ?? []).flatMap(({ places }) => places);
    const passage = (this.passage = new Passage(example.source, [
      ...read,
      ...sentences.map(({ place }) => place),
      ...stated,
    ]));
    for (const { place, score, rank } of sentences) {
      for (const piece of passage.within(place))
        piece.title = score === null ? "not a candidate" : `score ${score}`;
      if (!rank) continue;
      passage.mark(place, "chosen");
      passage.within(place)[0].dataset.rank = rank;
    }
    read.forEach((place, column) => coverage[column] > 1.5 && passage.mark(place, "repeated"));
    const unread = summary.sourceCut && !sentences.length && read.findLast(Array.isArray);
    if (unread) passage.mark([unread[1], passage.characters.length], "unread");
    this.legend = [
      sentences.length > 0 && sample("chosen", "chosen"),
      read.length > 0 && sample("covered", "coverage"),
      coverage.some((total) => total > 1.5) && sample("repeated", "attended again"),
      unread && sample("unread", "not read"),
    ];
    this.rest();
  }

  rest() {
    this.passage.shade("coverage", this.workings.read ?? [], this.workings.coverage);
  }

  /** Shades by the mean attention of those steps, and says where most of it went. */
  attend(steps) {
    const { read, attention } = this.workings;
    const weights = read.map(
      (_, column) => steps.reduce((sum, step) => sum + attention[step][column], 0) / steps.length,
    );
    const ranked = descending(weights.keys(), weights).filter((column) => weights[column]);
    const strongest = ranked.find((column) => Array.isArray(read[column]));
    this.passage.shade(
      "attention",
      read,
      weights.map((weight) => weight / (weights[strongest] ?? 1)),
    );
    this.passage.reveal(read[strongest]);
    const named = (column) => [
      " ",
      sample("attended", this.passage.spelling(read[column])),
      ` ${percent(weights[column])}`,
    ];
    return ranked.length ? ranked.slice(0, 3).map(named) : " everything alike";
  }
}

/** A summary whose words can be pointed at. `point` gets a word's steps of decoding, or null. */
function summaryText(summary, { written = [], pGen }, point) {
  const unsupported = summary.unsupported ?? [];
  const passage = new Passage(summary.text, [...written, ...unsupported.map(({ place }) => place)]);
  const stepsOf = new Map();
  written.forEach((place, step) => {
    for (const piece of passage.within(place)) stepsOf.set(piece, [...(stepsOf.get(piece) ?? []), step]);
    passage.mark(place, "word");
    if (pGen) passage.mark(place, pGen[step] < 0.5 ? "copied" : "generated");
  });
  for (const { place } of unsupported) passage.mark(place, "unsupported");

  const words = [...stepsOf.keys()];
  let current = null;
  const moveTo = (word) => {
    current?.classList.remove("current");
    current = word;
    current?.classList.add("current");
    point(stepsOf.get(word) ?? null);
  };
  const onkeydown = (event) => {
    const at = words.indexOf(current);
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: words.length - 1 }[event.key];
    if (event.key === "Escape") moveTo(null);
    if (to === undefined || !words.length) return;
    event.preventDefault();
    moveTo(words[to] ?? current);
  };
  const listeners = {
    onkeydown,
    onpointerover: ({ target }) => stepsOf.has(target) && moveTo(target),
    onpointerleave: ({ pointerType }) => pointerType === "mouse" && moveTo(null),
    onblur: () => moveTo(null),
  };
  filled(passage.element, { tabindex: 0, ...listeners }, []);
  return passage;
}

function summaryNotes(summary, passage, { pGen }) {
  const doubt = ({ place, probability, evidence }) =>
    html(
      "details",
      { class: "doubt faint" },
      html(
        "summary",
        {},
        html("b", {}, "Unsupported"),
        ` (${percent(probability)}): ${fitted(passage.spelling(place), 330)}`,
      ),
      `Nearest in the source: ${evidence}`,
    );
  const copied = pGen?.filter((share) => share < 0.5).length;
  const remarks = [
    pGen && [sample("copied", `${copied} copied`), sample("generated", `${pGen.length - copied} generated`)],
    !summary.text && html("span", {}, "The summary is empty"),
    summary.sourceCut && html("span", {}, "source cut"),
    summary.summaryCut && html("span", {}, "stopped at the length limit"),
    summary.unsupported?.length === 0 && summary.text && html("span", {}, "✓ supported"),
  ];
  return [html("p", { class: "row faint remarks" }, remarks), (summary.unsupported ?? []).map(doubt)];
}

/** Folded, and drawn only while it is open. */
function figureBox(title, open) {
  const [heading, body] = [html("summary"), html("div")];
  let draw = null;
  const refresh = () => refill(body, element.open && draw?.());
  const element = html("details", { class: "figure", open, ontoggle: refresh }, heading, body);
  const show = (model, drawing) => {
    heading.replaceChildren(title, " ", html("span", { class: "faint" }, model));
    draw = drawing;
    element.hidden = !draw;
    if (element.isConnected) refresh();
  };
  return { element, show };
}

async function exampleCard(example, isFirst) {
  const allWorkings = await Promise.all(example.summaries.map(({ workings }) => unpacked(workings)));
  const sourceBox = html("div", { class: "source-box", tabindex: 0 });
  const legend = html("span", { class: "row faint right legend" });
  const readout = html("p", { class: "readout faint", "aria-live": "polite" });
  const heatMapBox = figureBox("Attention heat map", isFirst || example.source.length < SHORT_SOURCE);
  const graphBox = figureBox("Knowledge graph", isFirst);
  let chosen = null;

  const systems = example.summaries.map((summary, index) => {
    const [name, workings] = [DATA.models[index], allWorkings[index]];
    let view = null;
    const showSource = () => {
      view ??= new SourceView(example, summary, workings);
      if (sourceBox.firstChild === view.passage.element) return;
      const scrolled = sourceBox.scrollTop;
      sourceBox.replaceChildren(view.passage.element);
      sourceBox.scrollTop = scrolled;
      refill(legend, html("span", {}, swatch(name), name), view.legend);
    };
    const passage = summaryText(summary, workings, (steps) => {
      readout.textContent = "";
      if (!steps) return view?.rest();
      showSource();
      const gate = workings.pGen ? ` (p_gen ${workings.pGen[steps[0]].toFixed(2)})` : "";
      refill(
        readout,
        html("b", {}, passage.spelling(workings.written[steps[0]])),
        `${gate} attends to`,
        view.attend(steps),
      );
    });
    const drawHeatMap = () => {
      const rows = workings.written.map((place) => passage.spelling(place));
      const columns = workings.read.map((place) => view.passage.spelling(place));
      return heatMapPanel(
        workings,
        rows,
        columns,
        `attention-${example.number}-${name.replace(/[^\p{L}\d]+/gu, "-")}`,
      );
    };
    const drawGraph = () =>
      graphPanel(example.triples, summary.triples ?? [], (places) => {
        if (!places.length) return view.rest();
        view.passage.shade(
          "attention",
          places,
          places.map(() => 0.7),
        );
        view.passage.reveal(places[0]);
      });
    const choose = () => {
      if (chosen === system) return;
      chosen?.element.removeAttribute("aria-current");
      chosen = system;
      element.setAttribute("aria-current", "true");
      showSource();
      heatMapBox.show(name, workings.attention && drawHeatMap);
      graphBox.show(name, example.triples && drawGraph);
    };
    const scores = Object.entries(summary.scores).map(([title, value]) =>
      html("span", { title }, `${title.replace("ROUGE", "R")} `, html("b", {}, value.toFixed(1))),
    );
    const element = html(
      "section",
      {
        class: `system ${colourOf(name)}`,
        onclick: choose,
        onfocusin: choose,
        onpointerenter: showSource,
        onpointerleave: () => chosen.showSource(),
      },
      html(
        "header",
        { class: "row" },
        html("h4", {}, swatch(name), name),
        html("span", { class: "row faint right scores" }, scores),
      ),
      passage.element,
      summaryNotes(summary, passage, workings),
    );
    const system = { element, choose, showSource };
    return system;
  });

  const sortedBy = order.value === "data" ? -1 : model.selectedIndex;
  systems[
    sortedBy < 0
      ? Math.max(
          allWorkings.findIndex(({ attention }) => attention),
          0,
        )
      : sortedBy
  ].choose();
  const reference = (text) =>
    html(
      "section",
      { class: "reference" },
      html("h4", { class: "label" }, "Reference"),
      new Passage(text, []).element,
    );
  const title = html("h3", { class: "label" }, `Source ${example.number}`);
  const source = html(
    "section",
    { class: "source-side" },
    html("header", { class: "row" }, title, legend),
    sourceBox,
    readout,
  );
  const summaries = html(
    "div",
    {},
    example.references.map(reference),
    systems.map(({ element }) => element),
  );
  return html(
    "article",
    { class: "card example", "data-number": example.number },
    html("div", { class: "sides" }, source, summaries),
    heatMapBox.element,
    graphBox.element,
  );
}
