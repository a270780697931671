"""`summjax.tune`: ABS+'s feature weights for any model that writes words."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from summjax.api.evaluation import read_split
from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, as_path
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.metrics import names
from summjax.metrics.bleu import bleu
from summjax.metrics.bootstrap import Samples
from summjax.metrics.protocols import Protocol, find_protocol
from summjax.metrics.rouge import rouge
from summjax.metrics.tokenizers import bleu_tokenizer
from summjax.runs.export import check_free, export
from summjax.runs.loading import find_stored, load
from summjax.text.conventions import Conventions

if TYPE_CHECKING:
    from summjax.tools.tune.rounds import Metric

logger = logging.getLogger(__name__)


def tune(
    model: PathLike,
    data: PathLike,
    output: PathLike,
    *,
    split: str | None = None,
    limit: int | None = None,
    protocol: str = "duc2004",
    metric: str = "rouge1",
    rounds: int = 8,
    columns: Columns = USUAL_COLUMNS,
    tokenized: bool | None = None,
    devices: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Exports `model` to `output`, with `options` and the weights that scored best as decoding defaults.

    `protocol` says how ROUGE is taken, and whether recall or F1 counts. `rounds` limits the decoding passes.
    """
    settings = find_protocol(protocol)
    name = _metric_name(metric, settings)
    options = {key: value for key, value in options.items() if value is not None}
    SearchConfig.check(options)
    if rounds < 2:
        raise InputError(f"rounds must be at least 2, not {rounds}: the first only tries the present weights")
    check_free(as_path(output), {})
    stored = find_stored(model)
    if stored is None or not stored.is_neural:
        raise InputError(f"{model}: is not a run, checkpoint or export of a model that writes words")
    split = split or _usual_split(Corpus.open(data, columns))
    sources, references = read_split(data, split, limit, columns)

    from summjax.summarizers.neural import NeuralSummarizer
    from summjax.tools.tune.rounds import tuning_rounds

    summarizer = load(model, devices=devices)
    if not isinstance(summarizer, NeuralSummarizer):
        raise InputError(f"{model}: selects sentences, so it has no search to tune")
    tokenized = Conventions.detect(sources).tokenized if tokenized is None else tokenized
    scorer = _scorer(name, settings, references)
    tried = tuning_rounds(summarizer.as_published(), sources, references, scorer, rounds, options, tokenized)
    best = max(tried, key=lambda each: each.score)
    defaults = summarizer.defaults.with_options(**options | best.weights)
    export(model, output, overrides={f"decoding.{key}": value for key, value in defaults})
    return {
        "output": str(output),
        "examples": len(sources),
        "metric": name,
        "measure": settings.reported if names.is_rouge(name) else "score",
        "before": tried[0].score,
        "after": best.score,
        "weights": best.weights,
        "rounds": len(tried),
    }


def _metric_name(metric: str, protocol: Protocol) -> str:
    name, *others = names.choose_metrics(metric, protocol)
    if others or not (names.is_rouge(name) or name == "bleu"):
        raise InputError(f"metric must be bleu or one kind of ROUGE, such as rouge1, not {metric!r}")
    return name


def _scorer(name: str, protocol: Protocol, all_references: Sequence[Sequence[str]]) -> "Metric":
    tokenizer = bleu_tokenizer([text for texts in all_references for text in texts])

    def samples(summaries: Sequence[str], references: Sequence[Sequence[str]]) -> Samples:
        if name == "bleu":
            return bleu(summaries, references, tokenizer)
        return rouge(summaries, references, [name], protocol)[name][protocol.reported]

    return samples


def _usual_split(corpus: Corpus) -> str:
    """DUC-2003 comes as a test split alone."""
    validation = corpus.find("validation")
    if validation is not None:
        return "all" if validation.shares_file else "validation"
    if corpus.find("train") is not None:
        raise InputError(f"{corpus.path}: has no validation split; name the split to tune on with --split")
    logger.warning("Tuning on %s, its only split; evaluate the result on other data", corpus.split("test"))
    return "test"
