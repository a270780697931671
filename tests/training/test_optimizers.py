import jax
import numpy as np

from summjax.runs.config import OptimizerConfig, load_config
from summjax.training.optimizers import learning_rate_schedule, rate_factor, update_direction


def directions(config, gradients, losses):
    transformation = update_direction(config)

    def step(state, current):
        return transformation.update(current[0], state, np.float32(0), value=current[1])[::-1]

    return jax.lax.scan(
        step, transformation.init(np.float32(0)), (np.float32(gradients), np.float32(losses))
    )[1]


def test_sgd_decays_when_a_mean_loss_exceeds_the_three_before():
    means = [1, 2, 3, 4, 3.5, 2, 5, 6, 1]
    losses = np.repeat(means, 2) + np.tile([-0.25, 0.25], len(means))
    config = OptimizerConfig(name="decaying_sgd", plateau_steps=2, plateau_factor=0.5)
    decays = np.repeat([0, 0, 0, 0, 1, 1, 1, 2, 3], 2)
    np.testing.assert_allclose(directions(config, np.ones(len(losses)), losses), 0.5**decays)


def test_rmsprop_with_momentum():
    gradients, square, velocity, expected = [0.5, -2.0, 1.0], 1.0, 0.0, []
    for gradient in gradients:
        square = 0.9 * square + 0.1 * gradient**2
        velocity = 0.9 * velocity + gradient / square**0.5
        expected.append(velocity)
    np.testing.assert_allclose(
        directions(load_config("lopyrev").optimizer, gradients, gradients), expected, 1e-5
    )


def test_halving_by_epoch_and_by_failed_validation():
    lopyrev = load_config("lopyrev").optimizer
    assert [rate_factor(lopyrev, step, 10, 3) for step in (0, 49, 50, 59, 60)] == [1, 1, 0.5, 0.5, 0.25]
    assert rate_factor(OptimizerConfig(halve_on_stall=True), 60, 10, 3) == 0.125


def test_textsums_schedule_is_the_published_one():
    steps = np.array([0, 30_000, 1_000_000, 4_000_000, 5_000_000])
    rates = learning_rate_schedule(load_config("textsum").optimizer)(steps)
    np.testing.assert_allclose(rates, np.maximum(0.01, 0.15 * 0.98 ** (steps / 30_000)), rtol=1e-3)
