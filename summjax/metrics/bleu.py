"""Corpus BLEU (Papineni et al. 2002), by sacrebleu."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.texts import Floats


def bleu(summaries: Sequence[str], references: Sequence[Sequence[str]], tokenizer: str) -> Samples:
    from sacrebleu.metrics import BLEU

    # Only the counts of single examples are used; `effective_order` keeps sacrebleu from warning about them.
    scorer = BLEU(tokenize=tokenizer, effective_order=True)
    examples = (
        scorer.sentence_score(_composed(summary), list(map(_composed, texts)))
        for summary, texts in zip(summaries, references, strict=True)
    )
    columns = np.array([[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in examples], float)

    def finish(means: Floats) -> Floats:
        sums = np.rint(means * len(columns)).astype(int).tolist()
        return np.array([BLEU.compute_bleu(row[:4], row[4:8], row[8], row[9], "exp").score for row in sums])

    return Samples(columns, finish, scale=1)


def _composed(text: str) -> str:
    """Some systems save "é" as two characters; sacrebleu would see another word."""
    return unicodedata.normalize("NFC", text)
