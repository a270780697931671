// Which examples are shown in which order. The address holds the choices, so a reload or a link keeps them.

const EXAMPLES_A_PAGE = 10;
const CONTROLS = ["order", "metric", "model", "search"].map(byId);
const [order, metric, model, search] = CONTROLS;
let pageNumber = 1;
let lastRequest = null;

/** Smaller comes first, and an example without that score last. */
function sortKey({ summaries }) {
  const scores = summaries.map((summary) => summary.scores[metric.value]);
  const score = scores[model.selectedIndex];
  if (score === undefined) return Number.MAX_VALUE;
  return { best: -score, worst: score, spread: Math.min(...scores) - Math.max(...scores) }[order.value];
}

/** What is searched for, in any letter case and spacing, or null. */
function soughtPattern() {
  const words = search.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").match(/\S+/g);
  return words && new RegExp(words.join("\\s+"), "giu");
}

function listedExamples(sought) {
  const texts = ({ source, references, summaries }) => [
    source,
    ...references,
    ...summaries.map(({ text }) => text),
  ];
  const listed = DATA.examples.filter(
    (example) => !sought || texts(example).some((text) => text.search(sought) >= 0),
  );
  return order.value === "data" ? listed : listed.sort((one, other) => sortKey(one) - sortKey(other));
}

/** The nearest page that there is. */
async function showPage(number) {
  const sought = soughtPattern();
  const listed = listedExamples(sought);
  pageNumber = Math.max(Math.min(number, Math.ceil(listed.length / EXAMPLES_A_PAGE)), 1);
  const start = (pageNumber - 1) * EXAMPLES_A_PAGE;
  const preferred = order.value === "data" ? -1 : model.selectedIndex;
  const request = (lastRequest = Promise.all(
    listed
      .slice(start, start + EXAMPLES_A_PAGE)
      .map((example, place) => exampleCard(example, { isFirst: place === 0, preferred, sought })),
  ));
  const cards = await request;
  if (request !== lastRequest) return;
  byId("examples").replaceChildren(...cards);
  const end = start + cards.length;
  byId("position").textContent = end ? `${start + 1}–${end} of ${listed.length}` : "No example has that text";
  byId("previous").disabled = start === 0;
  byId("next").disabled = byId("more").hidden = end === listed.length;
  for (const card of cards) revealInBox(card.querySelector(".source-box mark"));
}

async function goToPage(number) {
  await showPage(number);
  const choices = new URLSearchParams([
    ...CONTROLS.map(({ id, value }) => [id, value]),
    ["page", pageNumber],
  ]);
  history.replaceState(null, "", `#${choices}`);
  if (byId("controls-top").getBoundingClientRect().top < 0 || search.value)
    byId("controls-top").scrollIntoView();
  document.querySelector("#examples mark")?.scrollIntoView({ block: "nearest" });
}

function restoreChoices() {
  const choices = new URLSearchParams(location.hash.slice(1));
  for (const control of CONTROLS) {
    control.value = choices.get(control.id) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  return showPage(parseInt(choices.get("page")) || 1);
}

function startListing() {
  DATA.examples.forEach((example, index) => (example.number = index + 1));
  const metrics = new Set(DATA.examples.flatMap(({ summaries }) => Object.keys(summaries[0].scores)));
  metric.append(...[...metrics].map((name) => new Option(name)));
  model.append(...DATA.models.map((name) => new Option(name)));
  byId("controls").addEventListener("input", ({ target }) => {
    if ([metric, model].includes(target) && order.value === "data") order.value = "best";
    goToPage(1);
  });
  byId("previous").addEventListener("click", () => goToPage(pageNumber - 1));
  byId("next").addEventListener("click", () => goToPage(pageNumber + 1));
  byId("more").addEventListener("click", () =>
    goToPage(pageNumber + 1).then(() => byId("controls-top").focus({ preventScroll: true })),
  );
  addEventListener("hashchange", restoreChoices);
  trackHeight(byId("controls"), "--controls-height");
  restoreChoices().then(() => location.hash && byId("controls-top").scrollIntoView());
}
