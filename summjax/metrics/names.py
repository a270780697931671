"""The names of the metrics, as users type them, as results hold them and as papers print them."""

import re
from collections.abc import Sequence

from summjax.base.errors import InputError
from summjax.metrics.protocols import Protocol

ROUGE_W_EXPONENT = 1.2
ORDERS = range(1, 5)
NOVEL = tuple(f"novel{n}" for n in ORDERS)
REPEATED = tuple(f"repeated{n}" for n in ORDERS)
COPYING = (*NOVEL, *REPEATED, "copied", "length")
MATCHING_RATES = ("rmr1", "rmr2")
FACTS = ("factual", *MATCHING_RATES)
NEED_SOURCES = (*NOVEL, "copied", *FACTS)
NAMES = (
    *("rouge", "rouge1", "rouge2", "rougeL", "rougeLsum", "rougeW", "rougeS", "rougeSU", "rougeSU4"),
    *("bleu", "meteor", "cider", "novel", "repeated", "copied", "length", "facts", "factual", "rmr"),
)
"""What the shell completes."""

_ROUGE = re.compile(r"rouge([1-9]|lsum|l|w|su?(?:0|[1-9]\d{0,5})?)")
_TITLES = {
    "bleu": "BLEU",
    "meteor": "METEOR",
    "cider": "CIDEr-D",
    "factual": "factual score",
    "rmr1": "RMR-1",
    "rmr2": "RMR-2",
}
_SPELLINGS = {"ciderd": "cider", f"rougew{ROUGE_W_EXPONENT}": "rougew"}


def choose_metrics(metrics: str | Sequence[str] | None, protocol: Protocol) -> list[str]:
    """Result keys for a list of names, or for names separated by commas. "rouge" is the protocol's set."""
    if metrics is None:
        return list(protocol.metrics)
    typed = (metrics if isinstance(metrics, str) else ",".join(metrics)).replace(",", " ").split()
    groups = {
        "rouge": protocol.metrics,
        "novel": NOVEL,
        "repeated": REPEATED,
        "rmr": MATCHING_RATES,
        "facts": FACTS,
    }
    chosen: list[str] = []
    for word in typed or [""]:
        name = re.sub(r"[-_*]", "", word.lower())
        name = _SPELLINGS.get(name, name)
        if name in groups:
            chosen += groups[name]
        elif name in _TITLES or name in COPYING:
            chosen.append(name)
        elif rouge := _ROUGE.fullmatch(name):
            chosen.append("rouge" + rouge[1].upper().replace("LSUM", "Lsum"))
        else:
            raise InputError(
                f"unknown metric {word!r}; choose from rouge, rouge1 to rouge9, rougeL, rougeLsum, rougeW, "
                "rougeS, rougeSU (or with a gap, as in rougeSU4), bleu, meteor, cider, novel, repeated, "
                "copied, length, factual, rmr, or facts for the last two"
            )
    return list(dict.fromkeys(chosen))


def refuse_without_sources(metrics: Sequence[str]) -> None:
    if needy := [name for name in metrics if name in NEED_SOURCES]:
        raise InputError(f"the metric {needy[0]} needs the sources; give them with --sources")


def need_triples(metrics: Sequence[str]) -> bool:
    return not set(MATCHING_RATES).isdisjoint(metrics)


def is_rouge(name: str) -> bool:
    return name.startswith("rouge")


def is_metric(key: str) -> bool:
    """Tells a result's scores from its other keys."""
    return is_rouge(key) or key in _TITLES or key in COPYING


def title(name: str) -> str:
    """The name that papers use; for ROUGE, that of the Perl script."""
    if is_rouge(name):
        kind = name.removeprefix("rouge")
        return "ROUGE-" + {"W": f"W-{ROUGE_W_EXPONENT}", "S": "S*", "SU": "SU*"}.get(kind, kind)
    return _TITLES.get(name) or re.sub(r"(\d)", r" \1-grams", name)
