import random

import pytest

from summjax.metrics import lcs
from summjax.metrics.texts import Texts
from summjax.text.vocabulary import Numbering


def marks_by_whole_table(reference, summary, exponent):
    """Lin 2004's figure, with the script's way back: a match first, then upwards on a tie."""
    totals = [[0.0] * (len(summary) + 1) for _ in range(len(reference) + 1)]
    runs = [[0] * (len(summary) + 1) for _ in range(len(reference) + 1)]
    for i, word in enumerate(reference, start=1):
        for j, other in enumerate(summary, start=1):
            if word == other:
                runs[i][j] = run = runs[i - 1][j - 1] + 1
                totals[i][j] = totals[i - 1][j - 1] + run**exponent - (run - 1) ** exponent
            else:
                totals[i][j] = max(totals[i - 1][j], totals[i][j - 1])
    marks, i, j = [False] * len(reference), len(reference), len(summary)
    while i and j:
        if reference[i - 1] == summary[j - 1]:
            marks[i - 1], i, j = True, i - 1, j - 1
        elif totals[i - 1][j] >= totals[i][j - 1]:
            i -= 1
        else:
            j -= 1
    return marks


@pytest.mark.parametrize("exponent", [1, 1.2])
@pytest.mark.parametrize("at_once", [1, 7, 2048])
def test_checkpoints_give_the_whole_tables_way_back(monkeypatch, exponent, at_once):
    monkeypatch.setattr(lcs, "_DIAGONALS_AT_ONCE", at_once)
    monkeypatch.setattr(lcs, "_CHECKPOINTS", 3)
    draw = random.Random(at_once)
    texts = [draw.choices("abcdefgh"[: draw.randint(2, 8)], k=draw.randint(1, 60)) for _ in range(80)]
    expected = []
    for summary, reference in zip(texts[::2], texts[1::2], strict=True):
        expected += [False] * len(summary) + marks_by_whole_table(reference, summary, exponent)
    encoded = Texts.encode(([" ".join(text)] for text in texts), str.split, Numbering())
    assert lcs.union_marks(encoded, exponent).tolist() == expected
