"""Fits the weights in summjax/facts/calibration.py, on FactCC's validation set and paraphrases.yaml.

SUMMJAX_DATA=... uv run python -m benchmarks.facts_calibration
"""

from pathlib import Path

import numpy as np
import yaml
from sklearn.linear_model import LogisticRegression

import summjax
from benchmarks.facts import Records, read
from summjax.facts.checker import Checker
from summjax.facts.evidence import Article

PARAPHRASES_WEIGHT = 0.3


def paraphrases() -> Records:
    return [
        {"source": story["source"], "claim": claim, "consistent": label == "consistent"}
        for story in yaml.safe_load(Path(__file__).with_name("paraphrases.yaml").read_text())
        for label in ("consistent", "inconsistent")
        for claim in story[label]
    ]


def fit(checker: Checker) -> dict[str, float]:
    """Both classes weigh the same, so that 0.5 is the threshold for balanced accuracy."""
    examples = []
    for records, weight in ((read("factcc_validation"), 1), (paraphrases(), PARAPHRASES_WEIGHT)):
        sizes = np.bincount([record["consistent"] for record in records])
        for record in records:
            found, label = Article(record["source"]).evidence(record["claim"]), int(record["consistent"])
            if not found.verbatim:
                examples.append((found, label, weight / sizes[label]))
    evidence, labels, weights = zip(*examples, strict=True)
    logits = checker.classifier.logits([(found.premise, found.claim) for found in evidence])
    signals = checker.calibration.signals(logits, evidence)
    regression = LogisticRegression(C=3000, fit_intercept=False, tol=1e-8, max_iter=1000)
    regression.fit(np.column_stack(list(signals.values())), labels, np.array(weights))
    return dict(zip(signals, regression.coef_[0].round(2).tolist(), strict=True))


if __name__ == "__main__":
    print(fit(summjax.load_checker()))
