"""Looking into a run."""

import json

import jax

import summjax


def weights(run, step):
    return jax.device_get(summjax.load(run / "checkpoints" / str(step), devices=1).params)


def logged(run, split, key="loss"):
    path = run / "metrics.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    records = (json.loads(line) for line in lines if line.endswith("}"))
    return [(record["step"], record.get(key)) for record in records if record["split"] == split]
