// The rating page. An answer is stored under its question's name, such as "3 B coherence" or "3 person".

const STORE = `summjax-rating-${DATA.study}`;
const CRITERIA = Object.keys(DATA.criteria);
const TITLES = CRITERIA.map((name) => name.replace("_", " "));
let state = null;

function restore() {
  state = { rater: "", at: 0, answers: {} };
  withStorage(() => Object.assign(state, JSON.parse(localStorage.getItem(STORE))));
  byId("rater").value = state.rater;
  showItem();
}

function keep() {
  withStorage(() => localStorage.setItem(STORE, JSON.stringify(state)));
  showProgress();
}

/** A browser may forbid storage, or have no room left. */
function withStorage(use) {
  try {
    use();
  } catch {
    byId("no-storage").hidden = false;
  }
}

const ratingsOf = (index, letter) => CRITERIA.map((criterion) => `${index} ${letter} ${criterion}`);
const choiceOf = (index) => `${index} person`;

function isDone({ summaries }, index) {
  const questions = [
    choiceOf(index),
    ...Object.keys(summaries).flatMap((letter) => ratingsOf(index, letter)),
  ];
  return questions.every((question) => question in state.answers);
}

function options(name, values) {
  const option = (value) =>
    html("input", { type: "radio", name, value, checked: state.answers[name] === `${value}` });
  return html(
    "span",
    { class: "options" },
    values.map((value) => html("label", {}, option(value), html("span", {}, `${value}`))),
  );
}

function summaryBox([letter, text]) {
  const question = (name, place) =>
    html(
      "div",
      {
        role: "radiogroup",
        "aria-label": `Summary ${letter}: ${TITLES[place]}`,
        title: DATA.criteria[CRITERIA[place]],
      },
      html("span", { class: "label" }, TITLES[place]),
      options(name, DATA.scale),
    );
  return html(
    "section",
    { class: "summary" },
    html("h3", {}, letter),
    html(
      "p",
      { class: "text", lang: languageOf(text), dir: "auto" },
      text || html("i", { class: "faint" }, "empty"),
    ),
    html("div", { class: "questions" }, ratingsOf(state.at, letter).map(question)),
  );
}

function showItem() {
  const { source, summaries } = DATA.items[state.at];
  byId("position").textContent = `Source ${state.at + 1} of ${DATA.items.length}`;
  refill(byId("source"), html("p", { class: "text", lang: languageOf(source), dir: "auto" }, source));
  byId("source").scrollTop = 0;
  refill(byId("summaries"), Object.entries(summaries).map(summaryBox));
  refill(
    byId("person"),
    html("legend", {}, "Which did a person write?"),
    options(choiceOf(state.at), Object.keys(summaries)),
  );
  byId("previous").disabled = state.at === 0;
  byId("next").textContent = state.at < DATA.items.length - 1 ? "Next" : "Finish and save";
  showProgress();
}

function showProgress() {
  const done = DATA.items.map(isDone);
  const count = done.filter(Boolean).length;
  Object.assign(byId("progress"), { max: done.length, value: count });
  byId("done").textContent = `${count} of ${counted(done.length, "example")} done`;
  [...byId("overview").children].forEach((button, index) => {
    button.classList.toggle("done", done[index]);
    button.ariaLabel = `Example ${index + 1}${done[index] ? ", done" : ""}`;
    button.ariaCurrent = `${index === state.at}`;
  });
}

function goTo(index) {
  state.at = index;
  keep();
  showItem();
  byId("instructions").open = false;
  byId("position").focus();
  scrollTo(0, 0);
}

/** A digit answers the focused question, and moves on to the next. */
function answerByKey(event) {
  const { target, key, altKey, ctrlKey, metaKey } = event;
  const inputs = [...document.querySelectorAll("input[type=radio]")];
  const own = inputs.filter(({ name }) => name === target.name);
  const answer = own.find(({ value }) => value === key.toUpperCase());
  if (!answer || altKey || ctrlKey || metaKey) return;
  event.preventDefault();
  answer.click();
  (inputs[inputs.indexOf(own.at(-1)) + 1] ?? byId("next")).focus();
}

function save(event) {
  event.preventDefault();
  const rater = state.rater.trim();
  const rows = DATA.items.flatMap(({ summaries }, index) =>
    Object.keys(summaries).map((letter) => {
      const chosen = state.answers[choiceOf(index)];
      const points = ratingsOf(index, letter).map((question) => state.answers[question]);
      return [DATA.study, asText(rater), index + 1, letter, ...points, chosen && Number(chosen === letter)];
    }),
  );
  const csv = [DATA.columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  const name = `ratings-${DATA.study.slice(0, 4)}-${rater.replace(/[^\p{L}\d]+/gu, "-")}.csv`;
  download(name, new Blob(["\ufeff", csv], { type: "text/csv" }));
}

/** A cell that no spreadsheet takes for a formula. */
const asText = (text) => `"${text.replace(/^(?=[=+\-@'])/, "'").replaceAll('"', '""')}"`;

function start() {
  document.title = "Rate these summaries";
  refill(
    byId("criteria"),
    CRITERIA.map((name, place) => [html("dt", {}, TITLES[place]), html("dd", {}, DATA.criteria[name])]),
  );
  refill(
    byId("overview"),
    DATA.items.map((_, index) => html("button", { onclick: () => goTo(index) }, `${index + 1}`)),
  );
  document.addEventListener("input", ({ target }) => {
    if (target.type === "radio") state.answers[target.name] = target.value;
    else state.rater = target.value;
    keep();
  });
  document.addEventListener("keydown", answerByKey);
  byId("tools").addEventListener("submit", save);
  byId("previous").addEventListener("click", () => goTo(state.at - 1));
  byId("next").addEventListener("click", () => {
    const open = DATA.items.map(isDone).indexOf(false);
    if (state.at < DATA.items.length - 1) goTo(state.at + 1);
    else if (open < 0 || confirm(`Example ${open + 1} still has open questions. Save anyway?`))
      byId("save").click();
    else goTo(open);
  });
  byId("reset").addEventListener("click", () => {
    if (!confirm("Delete your name and all your answers from this browser?")) return;
    withStorage(() => localStorage.removeItem(STORE));
    restore();
  });
  // Another tab with this study must not be overwritten with what this one knew before.
  addEventListener("storage", ({ key }) => key === STORE && restore());
  restore();
  byId("instructions").open = !Object.keys(state.answers).length;
}

// Chromium can give a file's page an empty storage that keeps nothing, if the page asks before the browser has
// registered it. Any answer from the browser comes after that.
await navigator.locks?.query().catch(() => {});
start();
