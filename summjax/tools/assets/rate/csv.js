// A rater's file: CSV with a row for each summary, which may have been through a spreadsheet.

const fileNameOf = (name) =>
  `ratings-${DATA.study.slice(0, 4)}-${name.trim().replace(/[^\p{L}\p{M}\d]+/gu, "-")}.csv`;

/** A cell that no spreadsheet takes for a formula. */
const textCell = (text) => `"${text.replace(/^(?=[=+\-@'])/, "'").replaceAll('"', '""')}"`;

function toCsv({ name, answers }) {
  const rows = DATA.items.flatMap((_, index) =>
    lettersOf(index).map((letter) => {
      const chosen = answers[choiceOf(index)];
      const points = ratingsOf(index, letter).map((question) => answers[question]);
      return [
        DATA.study,
        textCell(name.trim()),
        index + 1,
        letter,
        ...points,
        chosen && Number(chosen === letter),
      ];
    }),
  );
  return `\ufeff${[DATA.columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

/** No cell of these files holds a line break. */
function cellsOf(line, separator) {
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}]*))${separator}`, "gy");
  return [...`${line}${separator}`.matchAll(cell)].map(([, quoted, plain]) =>
    (quoted?.replaceAll('""', '"') ?? plain).trim(),
  );
}

/** The rows below the header, each with its line number and its cells in the order of `DATA.columns`. */
function tableRows(text) {
  const lines = text.split(/\r\n?|\n/);
  for (const [above, header] of lines.entries()) {
    for (const separator of ",;\t") {
      const names = cellsOf(header.toLowerCase(), separator);
      const places = DATA.columns.map((column) => names.indexOf(column));
      if (places.includes(-1)) continue;
      return lines
        .map((line, index) => [index + 1, cellsOf(line, separator)])
        .slice(above + 1)
        .filter(([, cells]) => cells.some(Boolean))
        .map(([number, cells]) => [number, places.map((place) => cells[place])]);
    }
  }
  throw new Error(`it is no file of ratings, which has the columns ${DATA.columns.join(", ")}`);
}

/** The rater's name and answers. */
function fromCsv(text) {
  let name = null;
  const answers = {};
  for (const [line, row] of tableRows(text)) {
    const expect = (condition, fault) => {
      if (!condition) throw new Error(`${fault} (line ${line})`);
    };
    const answer = (question, value) => {
      expect((answers[question] ??= value) === value, "it has two answers to one question");
    };
    expect(!row.includes(undefined), "it is damaged: a row lacks cells");
    const [study, rater] = [row[0].toLowerCase(), row[1].replace(/^'/, "")];
    const [example, letter, ...points] = row
      .slice(2)
      .map((cell) => cell.toUpperCase().replace(/[.,]0+$/, ""));
    const [index, person] = [example - 1, points.pop()];
    expect(study === DATA.study, "it belongs to another study");
    expect(rater, "it names no rater");
    expect(raterId((name ??= rater)) === raterId(rater), "it holds the ratings of several people");
    expect(
      DATA.items[index] && lettersOf(index).includes(letter),
      `there is no summary ${letter} in example ${example}`,
    );
    ratingsOf(index, letter).forEach((question, place) => {
      if (!points[place]) return;
      expect(DATA.scale.map(String).includes(points[place]), `${points[place]} is not on the scale`);
      answer(question, points[place]);
    });
    expect(["", "0", "1"].includes(person), `person must be 1, 0 or empty, not ${person}`);
    if (person === "1") answer(choiceOf(index), letter);
  }
  if (!answerCount(answers)) throw new Error("it holds no answers");
  return { name, answers };
}
