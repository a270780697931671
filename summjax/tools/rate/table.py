"""Every answer beside the system that it is about, as CSV for a statistics package or a spreadsheet."""

import csv
import io
import re

from summjax.base.errors import InputError
from summjax.data.files import PathLike, first_line_replaced, whole_file
from summjax.tools.rate.answers import PERSON, Answers, Question
from summjax.tools.rate.study import CRITERIA, Study

_FORMULA = re.compile(r"\A(?=[\t\r]|\s*[=+\-@])")


def write_table(path: PathLike, study: Study, answers: Answers) -> None:
    """A row for each rater, example and system. Examples are numbered as in the split."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["rater", "example", "system", *CRITERIA, PERSON, "summary", "source"])
    # After --table, a shell's ratings-*.csv names a rater's file.
    if first_line_replaced(path) not in ("", table.getvalue().strip()):
        raise InputError(f"{path}: exists and is no earlier table, so it is not replaced; name another file")
    for rater, index in sorted({(question.rater, question.item) for question in answers}):
        item, chosen = study.items[index], answers.get(Question(rater, index, None, PERSON))
        for place, candidate in enumerate(item.candidates):
            points = [answers.get(Question(rater, index, place, criterion)) for criterion in CRITERIA]
            share = None if chosen is None else (chosen == place) / len(candidate.systems)
            for system in candidate.systems:
                row = [rater, item.number, system, *points, share, candidate.text, item.source]
                writer.writerow(_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row)
    with whole_file(path, binary=True) as file:
        file.write(table.getvalue().encode("utf-8-sig"))  # Without the mark, Excel garbles Chinese.
