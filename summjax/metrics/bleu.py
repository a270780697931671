"""Corpus BLEU (Papineni et al. 2002), by sacrebleu."""

from collections.abc import Sequence

import numpy as np

from summjax.metrics.bootstrap import Samples
from summjax.metrics.texts import Floats


def bleu(summaries: Sequence[str], references: Sequence[Sequence[str]], tokenizer: str) -> Samples:
    from sacrebleu.metrics import BLEU

    # Only the counts of single examples are used; `effective_order` keeps sacrebleu from warning about them.
    scorer = BLEU(tokenize=tokenizer, effective_order=True)
    examples = map(scorer.sentence_score, summaries, references)
    columns = np.array([[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in examples], float)

    def finish(means: Floats) -> Floats:
        sums = np.rint(means * len(columns)).astype(int).tolist()
        return np.array([BLEU.compute_bleu(row[:4], row[4:8], row[8], row[9], "exp").score for row in sums])

    return Samples(columns, finish, scale=1)
