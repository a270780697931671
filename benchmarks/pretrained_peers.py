"""Runs inside the peers' own environment: transformers and CTranslate2, as their manuals use them.

Reads a job as JSON from standard input, and prints a line of JSON for each batch as it is done.
"""

import functools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

Decoder = Callable[..., list[str]]
"""From texts, and the options of their batch, to summaries."""


class Peer:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job, self.name = job, job["model"]
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
        task = transformers.AutoConfig.from_pretrained(self.name).task_specific_params["summarization"]
        self.settings = task | job["settings"]
        self.prefix = self.settings.pop("prefix", "")

    def encode(self, texts: list[str], **options: Any) -> Any:
        texts = [self.prefix + text for text in texts]
        return self.tokenizer(texts, truncation=True, max_length=self.job["window"], **options)

    def decode(self, ids: Any) -> list[str]:
        return self.tokenizer.batch_decode(ids, skip_special_tokens=True)

    def model(self) -> Any:
        dtype = getattr(torch, self.job["precision"])
        return transformers.AutoModelForSeq2SeqLM.from_pretrained(self.name, dtype=dtype).eval()

    def transformers(self) -> Decoder:
        model = self.model()

        def decode(texts: list[str], size: int | None = None) -> list[str]:
            step = size or len(texts)
            batches = (texts[start : start + step] for start in range(0, len(texts), step))
            inputs = (self.encode(batch, padding=True, return_tensors="pt") for batch in batches)
            return [text for each in inputs for text in self.decode(model.generate(**each, **self.settings))]

        return decode

    def reference(self) -> Decoder:
        """The same computation in half the time, for the untimed part.

        The beams of an article have equal cross-attention caches, which need no reordering; and oneDNN's
        float32 products are twice as fast as MKL's on AMD processors.
        """
        packed = functools.cache(lambda linear: torch.ops.mkldnn._reorder_linear_weight(linear.weight, 16))
        layers: Any = torch.nn.Linear
        caches: Any = transformers.EncoderDecoderCache
        layers.forward = lambda linear, inputs: torch.ops.mkldnn._linear_pointwise(
            inputs, packed(linear), linear.bias, "none", [], ""
        )
        caches.reorder_cache = lambda cache, beams: cache.self_attention_cache.reorder_cache(beams)
        return self.transformers()

    def logits(self) -> Decoder:
        """Saves the teacher-forced logits of the job's summary."""
        model = self.model()

        def save(texts: list[str]) -> list[str]:
            labels = self.tokenizer([self.job["summary"]], return_tensors="pt").input_ids
            np.save(
                self.job["file"], model(**self.encode(texts, return_tensors="pt"), labels=labels).logits[0]
            )
            return []

        return save

    def ctranslate2(self) -> Decoder:
        import ctranslate2

        folder = Path(self.job["folder"])
        if not folder.exists():
            ctranslate2.converters.TransformersConverter(self.name).convert(str(folder))

        @functools.lru_cache(maxsize=1)
        def translator(workers: int) -> Any:
            threads = {"inter_threads": workers, "intra_threads": max(torch.get_num_threads() // workers, 1)}
            return ctranslate2.Translator(str(folder), compute_type=self.job["precision"], **threads)

        options = {
            "beam_size": self.settings["num_beams"],
            "length_penalty": self.settings["length_penalty"],
            "no_repeat_ngram_size": self.settings["no_repeat_ngram_size"],
            "min_decoding_length": self.settings["min_length"] - 1,
            "max_decoding_length": self.settings["max_length"] - 1,
        }

        def decode(texts: list[str], size: int, workers: int) -> list[str]:
            sources = [self.tokenizer.convert_ids_to_tokens(ids) for ids in self.encode(texts).input_ids]
            results = translator(workers).translate_batch(sources, max_batch_size=size, **options)
            return self.decode([self.tokenizer.convert_tokens_to_ids(one.hypotheses[0]) for one in results])

        return decode


def main() -> None:
    job = json.load(sys.stdin)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    decoder = getattr(Peer(job), job["task"])()
    for batch in job["batches"]:
        start = time.perf_counter()
        with torch.inference_mode():
            summaries = decoder(**batch)
        print(json.dumps({"summaries": summaries, "seconds": time.perf_counter() - start}), flush=True)


if __name__ == "__main__":
    main()
