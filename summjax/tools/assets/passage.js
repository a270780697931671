// A text whose parts can be marked. A place is [start, end] in code points, as Python counts them.

class Passage {
  /** Only `places` can be marked later. Tokens without a place, which are strings, may be among them. */
  constructor(text, places) {
    this.characters = Array.from(text);
    const edges = new Set([0, this.characters.length, ...places.filter(Array.isArray).flat()]);
    this.edges = [...edges].sort((one, other) => one - other);
    this.pieceAt = new Map(this.edges.map((edge, index) => [edge, index]));
    this.pieces = this.edges
      .slice(1)
      .map((end, index) => html("span", {}, this.spelling([this.edges[index], end])));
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

  /** Scrolls the box around the text, and never the page, if `place` is out of its sight. */
  reveal(place) {
    const [piece] = this.within(place);
    const box = this.element.parentElement;
    const top = piece ? piece.offsetTop - box.scrollTop : 0;
    if (top < 0 || top > box.clientHeight - 24) box.scrollTop = piece.offsetTop - box.clientHeight / 2;
  }
}
