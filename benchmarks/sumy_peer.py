"""sumy's LexRank on tokenized articles, one a line. It imports nothing of summjax.

python -m benchmarks.sumy_peer FILE
"""

import functools
import re
import sys
from collections.abc import Callable
from pathlib import Path

_SENTENCE = re.compile(r"\S.*?(?: [.!?](?: (?:[.!?)]|''?|-rrb-))*(?= )|$)")


def lexrank() -> Callable[[str], str]:
    """With its stop words and a cached stemmer. The corpus needs neither of NLTK's slow tokenizers."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    summarizer = LexRankSummarizer(functools.cache(Stemmer("english")))
    summarizer.stop_words = get_stop_words("english")

    def summarize(article: str) -> str:
        sentences = [Sentence(text, _Tokenized) for text in _SENTENCE.findall(article)]
        return "\n".join(map(str, summarizer(ObjectDocumentModel([Paragraph(sentences)]), 3)))

    return summarize


class _Tokenized:
    @staticmethod
    def to_words(sentence: str) -> list[str]:
        return [word for word in sentence.split() if word[0].isalpha()]


if __name__ == "__main__":
    print(*map(lexrank(), Path(sys.argv[1]).read_text("utf-8").splitlines()), sep="\n\n")
