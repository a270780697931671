// Answering by pointer and by keyboard. Neither a double click nor a held key gives an answer by accident.

const DOUBLE_TAP = { milliseconds: 500, pixels: 30 };
let lastButtonClick = null;
let leftForSource = null;

/** With no `value`, clears the answer. */
function answer(question, value) {
  const answers = { ...sheet.answers, [question]: value };
  if (!value) delete answers[question];
  updateSheet({ answers, saved: false });
}

/** The rest of a double click lands on whatever a button has brought up. Phones don't count taps. */
function dropRepeatedClick(event) {
  const { detail, target, timeStamp, clientX, clientY } = event;
  if (!detail || target.closest("#tools label, header, .text")) return;
  const isButton = target.matches("button");
  const isSecondTap =
    lastButtonClick &&
    timeStamp - lastButtonClick.timeStamp < DOUBLE_TAP.milliseconds &&
    Math.hypot(clientX - lastButtonClick.clientX, clientY - lastButtonClick.clientY) < DOUBLE_TAP.pixels;
  if (detail > 1 || (isSecondTap && !isButton)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (isButton) lastButtonClick = event;
}

/** Arrow keys and the space bar click too, with a `detail` of 0, and never clear. */
function answerByClick({ target: { type, name, value }, detail }) {
  if (type === "radio") answer(name, detail && sheet.answers[name] === value ? null : value);
}

const radiosOf = (question) => [...document.getElementsByName(question)];
const focusQuestion = (question) =>
  (radiosOf(question).find(({ tabIndex }) => !tabIndex) ?? byId("next")).focus();

function toggleSource() {
  if (document.activeElement !== byId("source")) {
    leftForSource = document.activeElement;
    byId("source").focus({ preventScroll: true });
  } else if (byId("questions").contains(leftForSource)) leftForSource.focus();
  else focusQuestion(questionsOf(sheet.at).find((question) => !(question in sheet.answers)));
}

/** What a key does on the focused element, if anything. */
function shortcut({ type, name }, key) {
  if (type === "radio" && radiosOf(name).some(({ value }) => value === key)) {
    return () => {
      answer(name, key);
      const questions = questionsOf(sheet.at);
      focusQuestion(questions[questions.indexOf(name) + 1]);
    };
  }
  if (type === "radio" && ["DELETE", "BACKSPACE"].includes(key)) return () => answer(name, null);
  return type !== "text" && key === "S" ? toggleSource : null;
}

function onKey(event) {
  const { target, key = "", repeat, altKey, ctrlKey, metaKey } = event;
  const action = !(altKey || ctrlKey || metaKey) && shortcut(target, key.toUpperCase());
  if (action || (repeat && key === "Enter")) event.preventDefault();
  if (action && !repeat) action();
}
