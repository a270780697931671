"""How much the pretrained models invent about short texts: the first sentences of xsum's validation articles.

SUMMJAX_DATA=... uv run python -m benchmarks.short_texts [--model MODEL]... [--texts N] [--set KEY=VALUE]...

`--set safeguards=false` measures the models' own settings.
"""

import argparse
import itertools
import json
from pathlib import Path

import summjax
from benchmarks.corpora import data_root
from summjax.base.yaml_text import parse_assignment
from summjax.data.corpus import Corpus
from summjax.metrics.tokenizers import unicode_words
from summjax.text.sentences import split_sentences

MODELS = ("google-t5/t5-small", "facebook/bart-large-cnn")


def first_sentences(count: int) -> list[str]:
    """Where the articles are too few, their second sentences follow."""
    articles = [
        split_sentences(each.source) for each in Corpus.open(data_root() / "xsum").split("validation")
    ]
    return list(filter(None, itertools.chain(*itertools.zip_longest(*articles))))[:count]


def row(model: str, texts: list[str], summaries: list[str]) -> str:
    written = [unicode_words(summary) for summary in summaries]
    sources = (set(unicode_words(text)) for text in texts)
    new = [sum(word not in source for word in words) for words, source in zip(written, sources, strict=True)]
    total, inventive = sum(map(len, written)), sum(count > 1 for count in new)
    return f"| {model} | {total / len(texts):.1f} | {sum(new) / total:.1%} | {inventive} of {len(texts)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append")
    parser.add_argument("--texts", type=int, default=200)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--save", type=Path, help="a folder for the texts and their summaries")
    arguments = parser.parse_args()
    texts, options = first_sentences(arguments.texts), dict(map(parse_assignment, arguments.set))
    print("| model | words a summary | that the source lacks | summaries with two or more of those |")
    print("|---|---|---|---|")
    for model in arguments.model or MODELS:
        summaries = summjax.load(model).summarize(texts, **options)
        print(row(model, texts, summaries), flush=True)
        if arguments.save:
            pairs = list(zip(texts, summaries, strict=True))
            (arguments.save / f"{Path(model).name}.json").write_text(json.dumps(pairs, indent=1))


if __name__ == "__main__":
    main()
