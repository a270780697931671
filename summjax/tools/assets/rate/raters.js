// Whose sheet is on the screen. Typing a name opens that rater's sheet, and never changes another's.

let sheet = null;
/** The rater who last had answers on the screen, and of whose name a new one may be a correction. */
let lastName = "";

function updateSheet(changes) {
  sheet = { ...sheet, ...changes };
  storeSheet(sheet);
  showSheet(sheet);
  settleName();
}

function settleName() {
  rememberName(sheet.name);
  if (answerCount(sheet.answers)) lastName = sheet.name;
}

function openSheet(name) {
  sheet = sheetOf(name);
  showSheet(sheet);
  showNotice();
  const others = answeredSheets().filter((other) => raterId(other.name) !== raterId(name));
  const button = (other) =>
    html(
      "button",
      { onclick: () => switchRater(other.name) },
      `${nameOf(other)}: ${counted(answerCount(other.answers), "answer")}`,
    );
  refill(byId("other-raters"), others.length > 0 && "Also kept in this browser:", others.map(button));
}

function switchRater(name) {
  byId("rater").value = name;
  openSheet(name);
  settleName();
}

/** Moves the answers under `name` to the sheet on the screen. */
function takeOver(name) {
  const { at, answers } = sheetOf(name);
  updateSheet({ at, answers: { ...sheet.answers, ...answers }, saved: false });
  // What the browser has stored stays there until the new sheet is stored too.
  if (unstored.has(sheetKey(sheet.name))) unstored.set(sheetKey(name), blankSheet(name));
  else storeSheet(blankSheet(name));
  openSheet(sheet.name);
}

function offerTakeOver() {
  const last = sheetOf(lastName);
  if (!answerCount(last.answers) || raterId(last.name) === raterId(sheet.name)) return;
  const onclick = () => {
    takeOver(last.name);
    announce(`The answers are now kept under ${nameOf(sheet)}.`);
  };
  const canMerge = raterId(sheet.name) && !conflictCount(last.answers, sheet.answers);
  showNotice(
    `The answers given under ${nameOf(last)} are kept apart from yours.`,
    canMerge && html("button", { id: "take-over", onclick }, "They are mine: I only corrected my name"),
  );
}

/** Answers given before any name belong to the first new one. */
const isFirstName = (name) =>
  !raterId(lastName) && answerCount(sheetOf("").answers) && !answerCount(sheetOf(name).answers);

function onNameTyped({ target: { value: name } }) {
  if (isFirstName(name)) return openSheet("");
  openSheet(name);
  offerTakeOver();
}

function onNameEntered({ target: { value: name } }) {
  if (raterId(name) && isFirstName(name)) {
    sheet = sheetOf(name);
    takeOver("");
  }
  settleName();
}
