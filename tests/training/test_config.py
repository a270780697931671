import re

import pydantic
import pytest

from summjax import InputError
from summjax.extractive.learners import LEARNERS
from summjax.training.config import load_config
from summjax.training.config_files import built_in_configs


@pytest.mark.parametrize("name", [name for name in built_in_configs() if name not in LEARNERS])
def test_built_in_configs_are_frozen_and_survive_a_round_trip(name):
    config = load_config(name)
    assert hash(load_config(config)) == hash(config)
    with pytest.raises(pydantic.ValidationError):
        config.training.steps = 1


@pytest.mark.parametrize("name", ["benchmark_headlines", "benchmark_documents"])
def test_benchmarks_have_the_peers_sizes(name):
    config = load_config(name)
    model = config.model
    sizes = (
        model.embedding_size,
        model.encoder_size,
        model.decoder_size,
        model.attention_size,
        model.output_size,
    )
    assert sizes == (128, 256, 512, 512, 512)
    assert (model.feed_size, model.copying, config.data.vocabulary_size, config.optimizer.name) == (
        None,
        True,
        50_000,
        "adagrad",
    )


def test_a_file_extends_another_and_overrides_win(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: demo\ntraining: {seed: 3, steps: 7}")
    (tmp_path / "mine.yaml").write_bytes(
        b"\xef\xbb\xbfextends: base.yaml\r\noptimizer:\r\n  learning_rate: 1e-3\r\n"
    )
    config = load_config(tmp_path / "mine.yaml", ["training.seed=5"])
    assert (config.training.seed, config.training.steps, config.training.batch_size) == (5, 7, 16)
    assert (config.optimizer.learning_rate, config.optimizer.name) == (0.001, "adam")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {batchsize: 3}", "training: unknown key 'batchsize'; did you mean 'batch_size'?"),
        ("model: {coverge: true}", "model: unknown key 'coverge'; did you mean 'coverage'?"),
        ("trainig: {}", "unknown key 'trainig'; did you mean 'training'?"),
        ("model: {dropout: 2}", "model.dropout: should be less than 1, not 2"),
        ("model: {name: pointer}", "unknown name 'pointer'"),
        ("model: {tie_embeddings: true}", "tie_embeddings needs output_size 128"),
        ("data: {}\n\ndata: {}", "line 3: data appears twice"),
        ("data:\n\tmin_count: 1", "line 2"),
        ("extends: bad.yaml", "extends itself"),
        ("extends: headline_small", "did you mean 'headlines_small'?"),
        ("data: !!python/object/apply:print [1]", "line 1"),
        ("- 1", "expected sections"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{re.escape(message)}"):
        load_config(tmp_path / "bad.yaml")
