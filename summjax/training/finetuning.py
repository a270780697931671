"""The task of training a pretrained model further, with its own tokenizer."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from summjax.base.errors import InputError
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.data.store import TokenStore
from summjax.models import ModelConfig
from summjax.pretrained.checkpoint import open_checkpoint
from summjax.pretrained.codec import Codec
from summjax.pretrained.encoder_checkpoint import is_encoder, open_encoder
from summjax.pretrained.hub import located
from summjax.runs.config import Config
from summjax.runs.config_files import ConfigValues
from summjax.runs.run import codec_digest
from summjax.summarizers.pretrained import check_search
from summjax.text.conventions import RARE_WORD
from summjax.text.vocabulary import PAD, UNKNOWN, Vocabulary, warn_of_unknown
from summjax.training.changes import differences
from summjax.training.data import TrainingData
from summjax.training.generation import pair_examples

_SAMPLED_SOURCES = 2000


def complete_config(recipe: ConfigValues) -> Config:
    """The recipe's `model` and `decoding` keys apply on top of those of the model that `pretrained` names."""
    values, origin = recipe
    if not isinstance(values.get("pretrained"), str):
        return Config.parse(values, origin)
    model, decoding = (values.get(section) or {} for section in ("model", "decoding"))
    if not (isinstance(model, dict) and isinstance(decoding, dict)):
        raise InputError(f"{origin}: model and decoding must be sections")
    name = values["pretrained"]
    values = values | {"pretrained": located(name)}
    if is_encoder(name):
        own = open_encoder(name).model
        if model.get("layers") in range(1, own.layers):  # The lower layers work without the upper.
            own = own.model_copy(update={"layers": model["layers"]})
        return _on_top_of(own, model, values, origin)
    found = open_checkpoint(name)
    config = _on_top_of(
        found.model, model, values | {"decoding": found.decoding.with_options(**decoding)}, origin
    )
    longest = max(config.data.max_source_length, config.data.max_target_length)
    if found.model.positions == "learned" and longest > found.model.max_positions:
        raise InputError(f"{origin}: this model takes {found.model.max_positions} tokens, not {longest}")
    check_search(config.decoding, found.model, found.codec)  # Or the first validation would end the run.
    return config


def _on_top_of(own: ModelConfig, changes: dict[str, Any], values: dict[str, Any], origin: str) -> Config:
    if changes.get("name", own.name) != own.name:
        raise InputError(
            f"{origin}: is for a {changes['name']} model, but {values['pretrained']} is a {own.name}"
        )
    config = Config.parse(values | {"model": own.model_dump() | changes}, origin)
    for key, change in differences(own, config.model).items():
        if key not in own.adjustable | {"labels"}:  # Those are checked against the data.
            raise InputError(f"{origin}: the pretrained weights don't allow model.{change}")
    return config


def training_data(corpus: Corpus, config: Config) -> TrainingData:
    assert config.pretrained is not None
    found = open_checkpoint(config.pretrained)
    data = tokenized_data(corpus, config, found.codec)
    return dataclasses.replace(data, first_params=found.params_to_train)


def tokenized_data(corpus: Corpus, config: Config, codec: Codec) -> TrainingData:
    limit = config.data.max_source_length

    def encode(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        texts = [text.replace("<unk>", RARE_WORD) for text in texts]
        room = codec.room(limit)
        # A cut source keeps its end token. One more past the limit lets it be counted as cut.
        sources = [codec.framed(ids[:room]) + ids[room : room + 1] for ids in codec.source_pieces(texts[::2])]
        rows = [row for pair in zip(sources, codec.targets(texts[1::2]), strict=True) for row in pair]
        return np.fromiter(itertools.chain.from_iterable(rows), np.int32), np.array(list(map(len, rows)))

    store = TokenStore.of_tokenizer(corpus, encode, f"{codec_digest(codec)} {limit}")
    train, validation = pair_examples(store, config, codec.vocabulary_size)
    sample = evenly_spaced(len(train), _SAMPLED_SOURCES)
    sources, _ = train.gather(sample, sample)
    warn_of_unknown(int(np.sum(sources == UNKNOWN)), int(np.sum(sources != PAD)))
    return TrainingData(Vocabulary([]), store.conventions, store.digest, train, validation, codec=codec)
