// Each rater's sheet of answers, kept in the browser apart from other raters' and other studies'.

const STUDY_KEY = `summjax-rating-${DATA.study}`;

/** What the browser refused to store. It lasts as long as the page. */
const unstored = new Map();

/** A browser may forbid storage, or have no room left. */
function tryStorage(use) {
  try {
    return use();
  } catch {
    byId("no-storage").hidden = false;
  }
}

/** `summjax rate read` also ignores case and spacing. */
const raterId = (name) => name.normalize("NFC").trim().replace(/\s+/g, " ").toUpperCase().toLowerCase();
const sheetKey = (name) => `${STUDY_KEY} ${raterId(name)}`;

/** `at` is the example on the screen, and `saved` whether a file holds these very answers. */
const blankSheet = (name) => ({ name, at: 0, answers: {}, saved: false });

const sheetAt = (key) => unstored.get(key) ?? tryStorage(() => JSON.parse(localStorage.getItem(key)));
const sheetOf = (name) => ({ ...blankSheet(name), ...sheetAt(sheetKey(name)), name });

function storeSheet(sheet) {
  const key = sheetKey(sheet.name);
  unstored.set(key, sheet);
  tryStorage(() => {
    localStorage.setItem(key, JSON.stringify(sheet));
    unstored.delete(key);
  });
}

function answeredSheets() {
  const keys = new Set([...unstored.keys(), ...(tryStorage(() => Object.keys(localStorage)) ?? [])]);
  return [...keys]
    .filter((key) => key.startsWith(`${STUDY_KEY} `))
    .sort()
    .map(sheetAt)
    .filter((sheet) => sheet && answerCount(sheet.answers));
}

const closingLosesAnswers = () =>
  [...unstored.values()].some(({ answers, saved }) => answerCount(answers) && !saved);

/** A reloaded tab stays with its own rater, and a new tab starts with the browser's latest. */
const rememberedName = () =>
  tryStorage(() => sessionStorage.getItem(STUDY_KEY) ?? localStorage.getItem(STUDY_KEY)) ?? "";

function rememberName(name) {
  tryStorage(() => [sessionStorage, localStorage].forEach((storage) => storage.setItem(STUDY_KEY, name)));
}
