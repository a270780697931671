"""Ways to one summary of a long document, on cnndm validation articles joined together with their references.

SUMMJAX_DATA=... uv run python -m benchmarks.long_documents [--model MODEL] [--documents N] [--articles N]
"""

import argparse
import itertools
from collections.abc import Iterator

import summjax
from benchmarks.corpora import data_root
from summjax.data.corpus import Corpus

LIMITS = (199, 60)
WORDS_IN_THE_WINDOW = 350  # About T5's 512 tokens.


def joined(documents: int, articles: int) -> tuple[list[str], list[str]]:
    records = iter(Corpus.open(data_root() / "cnndm").split("validation"))
    groups = [list(itertools.islice(records, articles)) for _ in range(documents)]
    sources = ["\n\n".join(record.source for record in group) for group in groups]
    return sources, ["\n".join(record.summaries[0] for record in group) for group in groups]


def methods(name: str, sources: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    model = summjax.load(name)
    of_parts = model.summarize(sources, safeguards=False)
    selected = summjax.load("lexrank").summarize(sources, max_length=WORDS_IN_THE_WINDOW)
    yield "the parts' summaries, one after another", "for each part", of_parts
    for limit in LIMITS:
        for method, texts, in_parts in (
            ("cut the source at the window", sources, False),
            ("select from the source, then summarize", selected, False),
            ("summarize the parts' summaries", of_parts, False),
            ("select from the parts' summaries (the default)", sources, True),
        ):
            yield method, str(limit), model.summarize(texts, max_length=limit, in_parts=in_parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--documents", type=int, default=16)
    parser.add_argument("--articles", type=int, default=3, help="in each document")
    arguments = parser.parse_args()
    sources, references = joined(arguments.documents, arguments.articles)
    print("| method | limit | words | ROUGE-1 | ROUGE-2 | ROUGE-Lsum |\n|---|---|---|---|---|---|")
    for method, limit, summaries in methods(arguments.model, sources):
        scores, words = summjax.score(summaries, references), len(" ".join(summaries).split()) / len(sources)
        cells = (f"{scores[key]['f1']:.1f}" for key in ("rouge1", "rouge2", "rougeLsum"))
        print("", method, limit, f"{words:.0f}", *cells, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
