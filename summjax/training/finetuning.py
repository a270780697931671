"""The task of training a pretrained model further, with its own tokenizer."""

import dataclasses
import itertools
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.corpus import Corpus
from summjax.data.store import TokenStore
from summjax.errors import InputError
from summjax.models import Model
from summjax.pretrained.checkpoint import open_checkpoint
from summjax.pretrained.summarizer import PretrainedSummarizer, check_search
from summjax.text.conventions import RARE_WORD
from summjax.text.vocabulary import Vocabulary
from summjax.training.config import Config
from summjax.training.config_files import ConfigValues
from summjax.training.folder import differences, digest
from summjax.training.generation import pair_examples
from summjax.training.run import Run, codec_files
from summjax.training.task import Task, TrainingData


def complete_config(recipe: ConfigValues) -> Config:
    """The recipe's `model` and `decoding` keys apply on top of those of the model that `pretrained` names."""
    values, origin = recipe
    if not isinstance(values.get("pretrained"), str):
        return Config.parse(values, origin)
    model, decoding = (values.get(section) or {} for section in ("model", "decoding"))
    if not (isinstance(model, dict) and isinstance(decoding, dict)):
        raise InputError(f"{origin}: model and decoding must be sections")
    found = open_checkpoint(values["pretrained"])
    sections = {
        "model": found.model.model_dump() | model,
        "decoding": found.decoding.with_options(**decoding),
    }
    config = Config.parse(values | sections, origin)
    for key, change in differences(found.model, config.model).items():
        if key not in found.model.adjustable:
            raise InputError(f"{origin}: the pretrained weights don't allow model.{change}")
    longest = max(config.data.max_source_length, config.data.max_target_length)
    if found.model.positions == "learned" and longest > found.model.max_positions:
        raise InputError(f"{origin}: this model takes {found.model.max_positions} tokens, not {longest}")
    check_search(config.decoding, found.model, found.codec)  # Or the first validation would end the run.
    return config


def _prepare(corpus: Corpus, config: Config) -> TrainingData:
    assert config.pretrained is not None
    found, limit = open_checkpoint(config.pretrained), config.data.max_source_length
    codec = found.codec

    def encode(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        texts = [text.replace("<unk>", RARE_WORD) for text in texts]
        room = codec.room(limit)
        # A cut source keeps its end token. One more past the limit lets it be counted as cut.
        sources = [codec.framed(ids[:room]) + ids[room : room + 1] for ids in codec.source_pieces(texts[::2])]
        rows = [row for pair in zip(sources, codec.targets(texts[1::2]), strict=True) for row in pair]
        return np.fromiter(itertools.chain.from_iterable(rows), np.int32), np.array(list(map(len, rows)))

    store = TokenStore.of_tokenizer(
        corpus, encode, f"{digest(b''.join(codec_files(codec).values()))} {limit}"
    )
    train, validation = pair_examples(store, config, codec.vocabulary_size)
    data = TrainingData(Vocabulary([]), store.conventions, store.digest, train, validation)
    return dataclasses.replace(data, codec=codec, first_params=lambda: found.read_params(jnp.float32))


def _summarizer(run: Run, model: Model, params: PyTree, mesh: Mesh) -> PretrainedSummarizer:
    assert run.codec is not None
    limit, in_parts = run.config.data.max_source_length, run.conventions.several_sentences
    return PretrainedSummarizer(model, params, run.codec, limit, run.config.decoding, mesh, in_parts)


FINETUNING = Task(_prepare, _summarizer)
