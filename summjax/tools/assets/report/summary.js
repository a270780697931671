// One model's summary: its words, how each came about, and remarks on the whole.

const FINISH_REMARKS = {
  max_length: "stopped at the length limit",
  unreadable_script: "the model can't read this script",
};

const isCopied = (share) => share >= 0.5;

/** How the token of a step came about, for a model that can copy. */
function provenance({ copyShare, pGen }, step) {
  return copyShare && ` (${percent(copyShare[step])} by copying, p_gen ${pGen[step].toFixed(2)})`;
}

/** A summary whose words can be pointed at. `point` gets a word's steps of decoding, or null. */
function summaryText(summary, { written = [], copyShare }, sought, point) {
  const unsupported = summary.unsupported ?? [];
  const passage = new Passage(summary.text, [...written, ...unsupported.map(({ place }) => place)], sought);
  const stepsOf = new Map();
  written.forEach((place, step) => {
    for (const piece of passage.within(place)) stepsOf.set(piece, [...(stepsOf.get(piece) ?? []), step]);
    passage.mark(place, "word");
    if (copyShare) passage.mark(place, isCopied(copyShare[step]) ? "copied" : "generated");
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
    onpointerover: ({ target }) => stepsOf.has(target.closest("span")) && moveTo(target.closest("span")),
    onpointerleave: ({ pointerType }) => pointerType === "mouse" && moveTo(null),
    onblur: () => moveTo(null),
  };
  filled(passage.element, { tabindex: 0, ...listeners }, []);
  return passage;
}

function summaryNotes(summary, passage, { copyShare }) {
  const doubt = ({ place, probability, evidence }) =>
    html(
      "details",
      { class: "doubt faint" },
      html(
        "summary",
        {},
        html("b", {}, "Unsupported"),
        ` (${percent(probability)} chance that the source supports it): ${fitted(passage.spelling(place), 330)}`,
      ),
      `Nearest in the source: ${evidence}`,
    );
  const copied = copyShare?.filter(isCopied).length;
  const remarks = [
    copyShare && [
      sample("copied", `${copied} copied`),
      sample("generated", `${copyShare.length - copied} generated`),
    ],
    !summary.text && html("span", {}, "The summary is empty"),
    summary.sourceCut && html("span", {}, "source cut"),
    FINISH_REMARKS[summary.finishReason] && html("span", {}, FINISH_REMARKS[summary.finishReason]),
    summary.unsupported?.length === 0 && summary.text && html("span", {}, "✓ supported"),
  ];
  return [html("p", { class: "row faint remarks" }, remarks), (summary.unsupported ?? []).map(doubt)];
}
