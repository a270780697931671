// The study's questions. Answers are an object with their names as keys, such as "3 B coherence" or "3 person".

const CRITERIA = Object.keys(DATA.criteria);
const TITLES = CRITERIA.map((name) => name.replace("_", " "));

const ratingsOf = (index, letter) => CRITERIA.map((criterion) => `${index} ${letter} ${criterion}`);
const choiceOf = (index) => `${index} person`;
const lettersOf = (index) => Object.keys(DATA.items[index].summaries);
const questionsOf = (index) => [
  ...lettersOf(index).flatMap((letter) => ratingsOf(index, letter)),
  choiceOf(index),
];

/** For each example, whether all its questions are answered. */
const doneExamples = (answers) =>
  DATA.items.map((_, index) => questionsOf(index).every((question) => question in answers));

const answerCount = (answers) => Object.keys(answers).length;

/** How many questions both have answered, and differently. */
const conflictCount = (one, other) =>
  Object.keys(one).filter((question) => question in other && one[question] !== other[question]).length;
