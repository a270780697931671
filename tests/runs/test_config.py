import re

import pydantic
import pytest

from summjax import InputError
from summjax.extractive.learners import LEARNERS
from summjax.runs.config import load_config
from summjax.runs.config_files import built_in_configs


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
    "text",
    [
        "```yaml\nextends: demo\ntraining:\n  seed: 3\n```\n",
        "extends:\xa0demo\ntraining:\n\xa0\xa0seed: 3\n",
        "---\nextends: demo\nmodel:\n  # dropout: 0.5\ntraining: {<<: &shared {seed: '3'}}\n",
    ],
)
def test_configs_as_people_save_them(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    assert load_config(tmp_path / "mine.yaml") == load_config("demo", ["training.seed=3"])


def test_a_chain_of_configs_has_a_limit(tmp_path):
    for number in range(33):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {f'{number - 1}.yaml' if number else 'demo'}")
    assert load_config(tmp_path / "31.yaml") == load_config("demo")
    with pytest.raises(InputError, match=r"32\.yaml: extends a chain of more than 32"):
        load_config(tmp_path / "32.yaml")


def _aliases(levels, repeats):
    lines = (f"a{n}: &a{n} [{f'*a{n - 1}, ' * repeats}]" for n in range(1, levels))
    return "\n".join(["a0: &a0 x", *lines])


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
        ("data:\n\tmin_count: 1", "line 2: indent with spaces"),
        ("extends: bad.yaml", "extends itself"),
        ("extends: headline_small", "did you mean 'headlines_small'?"),
        ("data: !!python/object/apply:print [1]", "line 1"),
        ("- 1", "expected sections"),
        ("# Nothing yet.", "the file is empty"),
        ("extends: DEMO", "did you mean 'demo'?"),
        ("extends: [demo, hmm]", "extends takes one name"),
        ("data: &a [*a]", "an alias stands inside its own anchor"),
        pytest.param("data: " + "[" * 5000, "line 1: nested more than 32 deep", id="deep"),
        pytest.param(_aliases(40, 1), "line 32: nested more than 32 deep", id="deep aliases"),
        pytest.param(_aliases(20, 9), "line 7: more than 100,000 values", id="wide aliases"),
        pytest.param("# a\n" * 250_001, "over 1,000,000 characters", id="long"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{re.escape(message)}"):
        load_config(tmp_path / "bad.yaml")
