// A text whose parts can be marked. A place is [start, end] in code points, as Python counts them.

/** The nodes for `text` from `start` to `end`, with `matches` marked. All of these count UTF-16 units. */
function withMatches(text, start, end, matches) {
  const nodes = [];
  for (const [from, to] of matches.filter(([from, to]) => from < end && to > start)) {
    const match = html("mark", {}, text.slice(Math.max(from, start), Math.min(to, end)));
    nodes.push(text.slice(start, from), match);
    start = to;
  }
  return [...nodes, text.slice(start, end)];
}

/** Scrolls the box around a text, and never the page, if `element` of that text is out of its sight. */
function revealInBox(element) {
  const box = element?.closest(".source-box");
  if (!box) return;
  const top = element.offsetTop - box.scrollTop;
  if (top < 0 || top > box.clientHeight - 24) box.scrollTop = element.offsetTop - box.clientHeight / 2;
}

class Passage {
  /**
   * Only `places` can be marked later. Tokens without a place, which are strings, may be among them.
   * What the regular expression `sought` matches is marked at once.
   */
  constructor(text, places, sought) {
    this.characters = Array.from(text);
    const edges = new Set([0, this.characters.length, ...places.filter(Array.isArray).flat()]);
    this.edges = [...edges].sort((one, other) => one - other);
    this.pieceAt = new Map(this.edges.map((edge, index) => [edge, index]));
    const matches = sought
      ? [...text.matchAll(sought)].map(({ index, 0: match }) => [index, index + match.length])
      : [];
    let offset = 0;
    this.pieces = this.edges.slice(1).map((end, index) => {
      const spelling = this.spelling([this.edges[index], end]);
      return html("span", {}, withMatches(text, offset, (offset += spelling.length), matches));
    });
    this.element = html("p", { class: "text", lang: languageOf(text), dir: "auto" }, this.pieces);
  }

  spelling(place) {
    return Array.isArray(place) ? this.characters.slice(...place).join("") : place;
  }

  within(place) {
    return Array.isArray(place) ? this.pieces.slice(...place.map((edge) => this.pieceAt.get(edge))) : [];
  }

  mark(place, name) {
    for (const piece of this.within(place)) piece.classList.add(name);
  }

  /** Replaces the shading. Weights run from 0 to 1, and those of places that coincide add up. */
  shade(kind, places, weights) {
    const totals = new Map();
    places.forEach((place, index) => {
      for (const piece of this.within(place)) totals.set(piece, (totals.get(piece) ?? 0) + weights[index]);
    });
    this.element.dataset.shading = kind;
    for (const piece of this.pieces) {
      if (totals.get(piece)) piece.style.setProperty("--heat", Math.min(totals.get(piece), 1).toFixed(2));
      else piece.style.removeProperty("--heat");
    }
  }

  reveal(place) {
    revealInBox(this.within(place)[0]);
  }
}
