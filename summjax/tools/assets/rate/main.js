// The rating page as a whole: moving between examples, saving and loading.

function goTo(index) {
  updateSheet({ at: index });
  showNotice();
  byId("instructions").open = false;
  byId("source").focus({ preventScroll: true });
  leftForSource = null;
  scrollTo(0, 0);
}

function nextOrFinish() {
  const unfinished = doneExamples(sheet.answers).indexOf(false);
  if (sheet.at < DATA.items.length - 1) goTo(sheet.at + 1);
  else if (unfinished < 0 || confirm(`Example ${unfinished + 1} still has open questions. Save anyway?`))
    byId("tools").requestSubmit();
  else goTo(unfinished);
}

function save(event) {
  event.preventDefault();
  if (!answerCount(sheet.answers)) return announce("There are no answers to save yet.");
  const fileName = fileNameOf(sheet.name);
  download(fileName, new Blob([toCsv(sheet)], { type: "text/csv" }));
  updateSheet({ saved: true });
  const advice = doneExamples(sheet.answers).every(Boolean)
    ? "You have rated everything. Please send that file to whoever gave you this page. Thank you!"
    : "Some questions are still open, so save again when you have answered more.";
  announce(`Saved ${fileName} to your downloads. ${advice}`);
}

/** Opens the sheet of the file's rater, and adds the file's answers to it. */
async function load(file) {
  let loaded;
  try {
    loaded = fromCsv(await file.text());
  } catch (error) {
    return announce(`${file.name} was not loaded: ${error.message}.`, { alarm: true });
  }
  const kept = sheetOf(loaded.name).answers;
  const conflicts = conflictCount(kept, loaded.answers);
  const question = `The file would replace ${counted(conflicts, "answer")} of ${nameOf(loaded)} in this browser. Load it?`;
  if (conflicts && !confirm(question)) return;
  const answers = { ...kept, ...loaded.answers };
  const count = answerCount(loaded.answers);
  switchRater(loaded.name);
  updateSheet({
    answers,
    at: Math.max(doneExamples(answers).indexOf(false), 0),
    saved: answerCount(answers) === count,
  });
  announce(`Loaded ${counted(count, "answer")} of ${nameOf(loaded)} from ${file.name}.`);
}

function reset() {
  if (!confirm(`Delete the answers under ${nameOf(sheet)} from this browser?`)) return;
  storeSheet(blankSheet(sheet.name));
  switchRater("");
}

function listen() {
  byId("rater").addEventListener("input", onNameTyped);
  byId("rater").addEventListener("change", onNameEntered);
  byId("rater").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // It would save.
    byId("source").focus();
  });
  byId("tools").addEventListener("submit", save);
  byId("questions").addEventListener("click", answerByClick);
  byId("questions").addEventListener("focusin", revealFocus);
  byId("next").addEventListener("click", nextOrFinish);
  byId("previous").addEventListener("click", () => goTo(sheet.at - 1));
  byId("load").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", ({ target }) =>
    load(target.files[0]).then(() => (target.value = "")),
  );
  byId("reset").addEventListener("click", reset);
  addEventListener("click", dropRepeatedClick, { capture: true });
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => closingLosesAnswers() && event.preventDefault());
  // What this rater does in another tab must not be overwritten with what this one knew before.
  addEventListener("storage", ({ key }) => key === sheetKey(sheet.name) && openSheet(sheet.name));
}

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
  trackHeight(byId("source-side"), "--source-height");
  switchRater(rememberedName());
  byId("instructions").open = !answerCount(sheet.answers);
  listen();
}

// Chromium can give a file's page an empty storage that keeps nothing, if the page asks before the browser has
// registered it. Any answer from the browser comes after that.
await navigator.locks?.query().catch(() => {});
start();
