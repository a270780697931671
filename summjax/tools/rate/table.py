"""Every answer beside the system that it is about, as CSV for a statistics package or a spreadsheet."""

import re

from summjax.base.errors import InputError
from summjax.data.files import PathLike, first_line_replaced
from summjax.data.formats.result_tables import write_table
from summjax.tools.rate.answers import PERSON, Answers, Question
from summjax.tools.rate.study import CRITERIA, Study

_COLUMNS = ["rater", "example", "system", *CRITERIA, PERSON, "summary", "source"]


def write_unblinded(path: PathLike, study: Study, answers: Answers) -> None:
    """A row for each rater, example and system. Examples are numbered as in the split."""
    # After --table, a shell's ratings-*.csv names a rater's file.
    if (header := first_line_replaced(path)) and re.findall(r"\w+", header) != _COLUMNS:
        raise InputError(f"{path}: exists and is no earlier table, so it is not replaced; name another file")
    rows = []
    for rater, index in sorted({(question.rater, question.item) for question in answers}):
        item, chosen = study.items[index], answers.get(Question(rater, index, None, PERSON))
        for place, candidate in enumerate(item.candidates):
            points = [answers.get(Question(rater, index, place, criterion)) for criterion in CRITERIA]
            share = None if chosen is None else (chosen == place) / len(candidate.systems)
            for system in candidate.systems:
                rows.append([rater, item.number, system, *points, share, candidate.text, item.source])
    write_table(path, (dict(zip(_COLUMNS, row, strict=True)) for row in rows))
