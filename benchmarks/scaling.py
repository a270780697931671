"""An estimate of how training scales on a TPU v5e pod, from steps compiled for simulated devices."""

import argparse
import itertools

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.compiled import collectives
from summjax.data.batches import Batch
from summjax.devices.mesh import device_mesh
from summjax.models import build_model
from summjax.runs.config import Config, load_config
from summjax.tools.bench.flops import matmul_flops
from summjax.training.step import initial_state
from summjax.training.updater import Updater

PEAK_FLOPS = 197e12  # Of a v5e chip in bfloat16.
SENT_BYTES_A_SECOND = 100e9  # Half of what its four links can send.
SECONDS_A_HOP = 1e-6
COLUMNS = (
    "chips",
    "`mesh.model`",
    "state MB",
    "scratch MB",
    "sent MB",
    "collectives",
    "examples/s",
    "efficiency",
)


def traced_step(config: Config, devices: int, rows: int) -> jax.stages.Traced:
    mesh = device_mesh(devices, config.mesh.model)
    model = build_model(config.model, config.data.vocabulary_size, jnp.bfloat16)
    widths = ((config.data.max_source_length,), (config.data.max_target_length,), ())
    batch = Batch(*(np.ones((rows, *width), np.int32) for width in widths))
    state = initial_state(model, config.optimizer, 0, mesh).eval_shape()
    return Updater(model, config, mesh).traced(state, batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="pointer_generator_gigaword_pod")
    parser.add_argument("--utilization", type=float, default=0.3, help="the assumed share of the peak rate")
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 64)

    config = load_config(arguments.config)
    rows = config.training.batch_size
    flops = matmul_flops(traced_step(config, 1, rows).jaxpr)
    print(f"{rows:,} examples a step, at their longest; {flops / rows / 1e9:.2f} GFLOP each\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for devices, model_axis in itertools.product((8, 64), (1, 8)):
        step = traced_step(load_config(config, {"mesh.model": model_axis}), devices, rows).lower().compile()
        memory, found = step.memory_analysis(), collectives(step.as_text() or "")
        assert memory is not None
        sent = sum(each.sent_bytes for each in found)
        hops = sum(2 * each.times * (each.devices - 1) for each in found)
        computing = flops / devices / (arguments.utilization * PEAK_FLOPS)
        seconds = computing + sent / SENT_BYTES_A_SECOND + hops * SECONDS_A_HOP
        sizes = (memory.argument_size_in_bytes, memory.temp_size_in_bytes, sent)
        row = [
            devices,
            model_axis,
            *(f"{size / 1e6:,.0f}" for size in sizes),
            sum(each.times for each in found),
        ]
        row += [f"{round(rows / seconds, -3):,.0f}", f"{computing / seconds:.0%}"]
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
