"""What each kind of neural model is once trained. Each imports its code only when it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from summjax.base.errors import InputError
from summjax.base.search_config import SMALL_BATCH

if TYPE_CHECKING:
    from jax.sharding import Mesh
    from jaxtyping import PyTree

    from summjax.base.summarizer import Summarizer
    from summjax.models import Model
    from summjax.pretrained.codec import PlainCodec
    from summjax.pretrained.encoder import PretrainedEncoder
    from summjax.runs.config import Config
    from summjax.runs.run import Run


class Task:
    summarizes = True

    def check(self, config: Config) -> None:
        if config.training.best_by == "accuracy":
            raise ValueError("training.best_by: only a classifier has an accuracy")
        if config.claims:
            raise ValueError("claims: only a classifier trains on them, as in fact_classifier")

    def codec(self, tokenizer: bytes, settings: Any, origin: str) -> PlainCodec:
        """From the files that a run with `pretrained` keeps."""
        from summjax.pretrained.codec import Codec, CodecConfig

        return Codec(tokenizer, CodecConfig.parse(settings, origin))

    def summarizer(self, run: Run, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
        raise InputError(
            f"{run.folder}: is a classifier, and writes no summaries; use summjax.load_classifier"
        )

    def classifier(self, run: Run, model: Model, params: PyTree) -> PretrainedEncoder:
        raise not_a_classifier(run.folder)


class Generation(Task):
    def summarizer(self, run: Run, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
        from summjax.summarizers.neural import NeuralSummarizer
        from summjax.summarizers.words import WordTokenizer

        tokenizer = WordTokenizer(run.vocabulary, run.conventions, run.config.data, model.config.side_inputs)
        return NeuralSummarizer(model, params, tokenizer, run.config.decoding, mesh)


class FineTuning(Task):
    def summarizer(self, run: Run, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
        from summjax.models import Transformer
        from summjax.pretrained.codec import Codec
        from summjax.summarizers.neural import NeuralSummarizer
        from summjax.summarizers.pretrained import PretrainedTokenizer

        assert isinstance(run.codec, Codec) and isinstance(model, Transformer)
        limit, corpus = run.config.data.max_source_length, run.conventions
        tokenizer = PretrainedTokenizer(run.codec, model.config, limit, corpus.scripts)
        return NeuralSummarizer(model, params, tokenizer, run.config.decoding, mesh, corpus.several_sentences)


class Selection(Task):
    def summarizer(self, run: Run, model: Model, params: PyTree, mesh: Mesh) -> Summarizer:
        from summjax.models.selector import Selector
        from summjax.summarizers.neural_extractor import NeuralExtractor

        assert isinstance(model, Selector)
        batch_size = run.config.decoding.batch_size or SMALL_BATCH
        return NeuralExtractor(model, params, run.vocabulary, batch_size, mesh)


class Classification(Task):
    summarizes = False

    def check(self, config: Config) -> None:
        if config.training.rouge_examples or not config.pretrained:
            raise ValueError(
                "a classifier needs pretrained, and training.rouge_examples 0, as in finetune_classifier"
            )

    def codec(self, tokenizer: bytes, settings: Any, origin: str) -> PlainCodec:
        from summjax.pretrained.codec import PlainCodec, PlainCodecConfig

        return PlainCodec(tokenizer, PlainCodecConfig.parse(settings, origin))

    def window(self, config: Config) -> int:
        """How many tokens the classifier reads."""
        from summjax.models.papers.bert import BertConfig

        assert isinstance(config.model, BertConfig)
        return min(config.data.max_source_length, config.model.max_positions)

    def classifier(self, run: Run, model: Model, params: PyTree) -> PretrainedEncoder:
        import jax

        from summjax.models.papers.bert import Bert, BertClassifier
        from summjax.pretrained.encoder import PretrainedEncoder
        from summjax.pretrained.tokenizer import Tokenizer

        assert run.codec is not None and isinstance(model, BertClassifier)
        weights = dict(params["bert"])
        if claims := run.config.claims:
            log_odds, head = np.log(claims.threshold / (1 - claims.threshold)), weights["classifier"]
            shift = (log_odds * (np.array(model.config.labels) == "true")).astype(np.float32)
            weights["classifier"] = {**head, "bias": head["bias"] - shift}
        bert = Bert(model.config, model.vocabulary_size, model.dtype, model.kernels)
        tokenizer = Tokenizer(run.codec.saved_tokenizer, self.window(run.config))
        return PretrainedEncoder(bert, jax.device_put(weights), tokenizer)


def not_a_classifier(folder: object) -> InputError:
    return InputError(f"{folder}: is a summarizer, not a classifier; use summjax.load")


GENERATE, FINETUNE, SELECT, CLASSIFY = Generation(), FineTuning(), Selection(), Classification()


def task_of(config: Config) -> Task:
    tasks = {"generate": FINETUNE if config.pretrained else GENERATE, "select": SELECT, "classify": CLASSIFY}
    return tasks[config.model.task]
