// An example's source, marked with what one model did.

const sample = (name, text) => html("span", { class: name }, text);

class SourceView {
  constructor(example, summary, inspection, sought) {
    const { read = [], sentences = [], coverage = [] } = (this.inspection = inspection);
    const stated = (example.triples ?? []).flatMap(({ places }) => places);
    const places = [...read, ...sentences.map(({ place }) => place), ...stated];
    const passage = (this.passage = new Passage(example.source, places, sought));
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
    this.passage.shade("coverage", this.inspection.read ?? [], this.inspection.coverage);
  }

  /** Shades the places of a triple. */
  highlight(places) {
    if (!places.length) return this.rest();
    this.passage.shade(
      "attention",
      places,
      places.map(() => 0.7),
    );
    this.passage.reveal(places[0]);
  }

  /** Shades by the mean attention of those steps, and says where most of it went. */
  attend(steps) {
    const { read, attention } = this.inspection;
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
