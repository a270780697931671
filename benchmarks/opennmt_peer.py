"""OpenNMT-py, set up for the same work as one of our configs."""

import collections
import json
import random
import subprocess
import venv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.processes import run
from summjax.data.corpus import Corpus
from summjax.runs.config import Config

PACKAGES = (
    "torch==2.13.0",
    "configargparse pyyaml sacrebleu tensorboard pyonmttok numpy six rapidfuzz",
    "--no-deps OpenNMT-py==3.0.4",
)
POINTER_GENERATOR = {
    "encoder_type": "brnn",
    "word_vec_size": 128,
    "hidden_size": 512,
    "layers": 1,
    "copy_attn": True,
    "reuse_copy_attn": True,
    "bridge": True,
    "dropout": [0.0],
    "optim": "adagrad",
    "learning_rate": 0.15,
    "adagrad_accumulator_init": 0.1,
    "max_grad_norm": 2,
}
_WARM_UP_STEPS = 2


class Result(NamedTuple):
    per_second: float
    peak_gigabytes: float
    process_seconds: float


def installed_python(folder: Path) -> Path:
    python = folder.absolute() / "bin" / "python"
    if not python.exists() or subprocess.run([python, "-c", "import onmt"], capture_output=True).returncode:
        venv.create(folder, with_pip=True)
        for packages in PACKAGES:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages.split()], check=True)
    return python


class Peer:
    """Works in `folder`, on `data` cut to the limits of `config`."""

    def __init__(self, python: Path, folder: Path, data: Path, config: Config) -> None:
        self._python, self._folder, self._config = python, folder, config
        self._corpus = Corpus.open(data)
        pairs = [(each.source.split(), each.summaries[0].split()) for each in self._corpus.split("train")]
        random.Random(0).shuffle(pairs)
        counts = collections.Counter(word for source, target in pairs for word in source + target)
        self._write("vocabulary", [[word, str(count)] for word, count in counts.most_common()])
        self._write("train.src", [source[: config.data.max_source_length] for source, _ in pairs])
        self._write("train.tgt", [target[: config.data.max_target_length - 1] for _, target in pairs])

    def time_training(
        self, model: Mapping[str, Any], batch: int, steps: int, environment: Mapping[str, str]
    ) -> Result:
        # It sorts each bucket by length. The timed steps are one whole bucket, so they are a fair sample.
        timed = {
            "batch_size": batch,
            "train_steps": _WARM_UP_STEPS + steps,
            "bucket_size_init": _WARM_UP_STEPS * batch,
            "bucket_size_increment": (steps - _WARM_UP_STEPS) * batch,
            "bucket_size": steps * batch,
        }
        return self.train({**timed, **model}, environment)

    def train(self, options: Mapping[str, Any], environment: Mapping[str, str]) -> Result:
        folder, words = self._folder, self._config.data.vocabulary_size
        recipe = {
            "global_attention": "mlp",
            "share_vocab": True,
            "share_embeddings": True,
            "src_vocab_size": words,
            "tgt_vocab_size": words,
            "num_workers": 0,
            "seed": 1,
            "data": {"corpus_1": {"path_src": f"{folder}/train.src", "path_tgt": f"{folder}/train.tgt"}},
            "src_vocab": f"{folder}/vocabulary",
            "save_model": f"{folder}/model",
        }
        (folder / "recipe.yaml").write_text(yaml.safe_dump({**recipe, **options}))
        return self._run("train", _WARM_UP_STEPS, "-config", folder / "recipe.yaml", environment=environment)

    def time_decoding(
        self, batch: int, batches: int, environment: Mapping[str, str], *extra: object
    ) -> Result:
        search = self._config.decoding
        lengths = "-min_length", search.min_length, "-max_length", search.max_length
        options = "-batch_size", batch, "-beam_size", search.beam_size, *lengths, *extra
        return self.decode("test", (batches + 1) * batch, environment, *options)[0]

    def decode(
        self, split: str, count: int | None, environment: Mapping[str, str], *options: object
    ) -> tuple[Result, list[str]]:
        """With the model that was trained last. The split is repeated to reach `count`."""
        limit, folder = self._config.data.max_source_length, self._folder
        sources = [record.source.split()[:limit] for record in self._corpus.split(split)]
        self._write("test.src", [sources[row % len(sources)] for row in range(count or len(sources))])
        model = max(folder.glob("model*.pt"), key=lambda path: path.stat().st_mtime)
        files = "-model", model, "-src", folder / "test.src", "-output", folder / "output"
        result = self._run("translate", 1, *files, "-batch_type", "sents", *options, environment=environment)
        return result, (folder / "output").read_text(encoding="utf-8").splitlines()

    def _run(self, *arguments: object, environment: Mapping[str, str]) -> Result:
        worker = Path(__file__).with_name("opennmt_worker.py")
        variables = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", **environment}
        done = run(self._python, worker, *arguments, environment=variables)
        printed = json.loads(done.output.splitlines()[-1])
        return Result(printed["per_second"], printed["peak_bytes"] / 2**30, done.seconds)

    def _write(self, name: str, lines: list[list[str]]) -> None:
        (self._folder / name).write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
