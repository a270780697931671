"""Every registered model that picks sentences."""

import functools

import jax
import numpy as np
import pytest

from summjax.data.batches import Batch
from summjax.data.sentence_examples import NO_PICK, PICKS, SENTENCE_FEATURES, WORD_MARKS, Oracle, Sentences
from summjax.models import MODELS, build_model
from summjax.runs.config import load_config
from tests.helpers import for_this_machine
from tests.models.selector_reference import loss_and_scores

NAMES = [name for name, (config, _) in MODELS.items() if config.task == "select"]
WORDS = 12
OPTIONS = {"rouge1_share": 0.25, "segments": 3, "sharpness": 4.0}


def tiny_selector(name, dtype="float32", **options):
    """With large random weights, and no two sizes alike."""
    kind = MODELS[name][0]
    sizes = {key: size for size, key in enumerate((key for key in kind.model_fields if "_size" in key), 3)}
    own = {key: value for key, value in OPTIONS.items() if key in kind.model_fields}
    model = build_model(kind(max_sentences=8, **sizes | own | options), WORDS, np.dtype(dtype))
    random, shapes = np.random.default_rng(0), jax.eval_shape(model.initial_params)
    return model, jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape).astype(np.float32), shapes)


def examples():
    """Documents with their picks and gains. One has a single sentence, and one a step of equal gains."""
    random, found = np.random.default_rng(1), []
    for lengths, picks in (([4, 1, 3, 2, 4], [3, 0, 4]), ([2], [0]), ([3, 4, 1], [2, 1])):
        document = [
            (
                random.integers(1, WORDS + 3, length),
                random.integers(0, WORD_MARKS, length),
                random.normal(size=SENTENCE_FEATURES),
            )
            for length in lengths
        ]
        found.append((document, picks, random.uniform(-0.2, 0.4, (len(lengths), PICKS, 2))))
    found[0][2][:, 1] = 0.125
    return found


def padded(rows, height, width):
    """What stands in the padding, but for the words and the picks, is noise that must not matter."""
    random, shape = np.random.default_rng(2), (rows, height, width)
    words, marks = np.zeros(shape, np.int32), random.integers(0, WORD_MARKS, shape, np.uint8)
    features = random.normal(size=(rows, height, SENTENCE_FEATURES)).astype(np.float32)
    oracle = Oracle(np.full((rows, PICKS), NO_PICK), random.normal(size=(rows, height, PICKS, 2)))
    for row, (document, picks, gains) in enumerate(examples()):
        oracle.picks[row, : len(picks)], oracle.gains[row, : len(document)] = picks, gains
        for place, (ids, uses, described) in enumerate(document):
            words[row, place, : len(ids)], marks[row, place, : len(ids)] = ids, uses
            features[row, place] = described
    return Batch(Sentences(words, marks, features), oracle, np.where(np.arange(rows) < 3, range(rows), -1))


@functools.partial(jax.jit, static_argnums=0)
@for_this_machine
def outputs(model, params, batch):
    return model.apply({"params": params}, batch), model.apply(
        {"params": params}, batch.source, method="rank"
    )


@pytest.mark.parametrize(("features", "shape"), [(False, (3, 5, 4)), (True, (5, 8, 7))])
@pytest.mark.parametrize("name", NAMES)
def test_loss_and_scores_follow_the_equations_whatever_the_padding(name, features, shape):
    mixed = {"own_share": 0.25} if features and name == "neusum" else {}
    model, params = tiny_selector(name, features=features, **mixed)
    (loss, totals), scores = outputs(model, params, padded(*shape))
    expected = [loss_and_scores(model.config, params, *example) for example in examples()]
    assert loss == pytest.approx(sum(each for each, _ in expected), rel=1e-4)
    assert (totals.examples, totals.source_tokens, totals.per_example["loss"]) == (3, 24, loss)
    wanted = np.full(shape[:2], -np.inf)
    for row, (_, own) in enumerate(expected):
        wanted[row, : len(own)] = own
    np.testing.assert_allclose(scores, wanted, rtol=1e-4, atol=1e-5)


def test_bfloat16_stays_near_float32():
    model, params = tiny_selector("summarunner", "bfloat16", features=True)
    (loss, _), _ = outputs(model, params, padded(5, 8, 7))
    expected = sum(loss_and_scores(model.config, params, *example)[0] for example in examples())
    assert loss == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("name", NAMES)
def test_the_papers_sizes_leave_the_extras_off(name):
    paper, small = (load_config(config).model for config in (name, f"{name}_small"))
    assert paper.name == small.name == name
    assert not paper.features and paper.redundancy == "duplicates"
