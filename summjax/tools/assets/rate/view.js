// Draws a sheet: its example, its answers and its progress.

const paragraph = (text) => html("p", { class: "text", lang: languageOf(text), dir: "auto" }, text);
const nameOf = ({ name }) => (raterId(name) ? `“${name.trim()}”` : "no name");
let shownExample = null;

function radioGroup(name, values) {
  const option = (value) =>
    html("label", {}, html("input", { type: "radio", name, value }), html("span", {}, `${value}`));
  return html("span", { class: "options" }, values.map(option));
}

function summaryBox(index, letter, text) {
  const question = (name, place) =>
    html(
      "div",
      {
        role: "radiogroup",
        "aria-label": `Summary ${letter}: ${TITLES[place]}`,
        title: DATA.criteria[CRITERIA[place]],
      },
      html("span", { class: "label" }, TITLES[place]),
      radioGroup(name, DATA.scale),
    );
  return html(
    "section",
    { class: "summary" },
    html("h3", {}, letter),
    text ? paragraph(text) : html("i", { class: "faint" }, "empty"),
    html("div", { class: "questions" }, ratingsOf(index, letter).map(question)),
  );
}

function showExample(index) {
  const { source, summaries, legend } = DATA.items[index];
  byId("position").textContent = `Source ${index + 1} of ${DATA.items.length}`;
  refill(byId("source"), paragraph(source));
  byId("source").scrollTop = 0;
  byId("legend").textContent = legend;
  refill(
    byId("summaries"),
    Object.entries(summaries).map(([letter, text]) => summaryBox(index, letter, text)),
  );
  refill(
    byId("person"),
    html("legend", {}, "Which did a person write?"),
    radioGroup(choiceOf(index), lettersOf(index)),
  );
  byId("previous").disabled = index === 0;
  byId("next").textContent = index < DATA.items.length - 1 ? "Next" : "Finish and save";
  shownExample = index;
}

function showSheet({ at, answers, saved }) {
  if (at !== shownExample) showExample(at);
  for (const group of document.querySelectorAll(".options")) {
    const inputs = [...group.querySelectorAll("input")];
    const chosen = inputs.find(({ name, value }) => answers[name] === value);
    // One stop of Tab for each question, which browsers don't give to an unanswered one.
    for (const input of inputs)
      Object.assign(input, { checked: input === chosen, tabIndex: input === (chosen ?? inputs[0]) ? 0 : -1 });
  }
  const done = doneExamples(answers);
  const count = done.filter(Boolean).length;
  Object.assign(byId("progress"), { max: done.length, value: count });
  byId("done").textContent = `${count} of ${counted(done.length, "example")} done`;
  byId("saved").textContent = saved ? "· saved ✓" : "";
  [...byId("overview").children].forEach((button, index) => {
    button.classList.toggle("done", done[index]);
    button.ariaLabel = `Example ${index + 1}${done[index] ? ", done" : ""}`;
    button.ariaCurrent = `${index === at}`;
  });
}

function showNotice(...content) {
  refill(byId("notice"), content);
  byId("notice").classList.remove("alarm");
}

/** A notice that must be seen, wherever the page was scrolled to. */
function announce(text, { alarm = false } = {}) {
  showNotice(text);
  byId("notice").classList.toggle("alarm", alarm);
  byId("notice").focus();
  scrollTo(0, 0);
  byId("notice").scrollIntoView({ block: "nearest" });
}
