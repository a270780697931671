import pytest

from summjax.runs.config import load_config


@pytest.mark.parametrize("corpus", ["gigaword", "cnndm"])
def test_a_pod_config_fits_64_chips_and_its_schedule_fits_its_steps(corpus):
    config = load_config(f"pointer_generator_{corpus}_pod")
    widths = [size for key, size in config.model.model_dump().items() if key.endswith("_size") and size]
    assert {size % 128 for size in [*widths, config.data.vocabulary_size]} == {0}
    assert config.training.batch_size % 64 == 0
    scores_on_a_chip = config.decoding.batch_size * config.decoding.beam_size * config.data.vocabulary_size
    assert 4 * scores_on_a_chip < 200e6
    assert config.optimizer.warmup_steps + config.optimizer.decay_steps == config.training.steps
    assert config.model.coverage_from < config.training.steps
