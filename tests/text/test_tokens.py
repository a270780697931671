import random

import pytest

from summjax.text.tokens import token_spans, tokenize, tokenized_evidence


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Mr. O'Brien didn't pay $1,200.50 (5%).", "Mr. O’Brien did n’t pay $ 1,200.50 ( 5 % ) ."),
        ("\"It's the U.S.'s,\" said George W. Bush.", "“ It ’s the U.S. ’s , ” said George W. Bush ."),
        ("A 3-2 win at 10:30 p.m.--wow...", "A 3-2 win at 10:30 p.m. -- wow ..."),
        ("AT&T can't; see https://a.b/c?d=1.", "AT&T ca n’t ; see https://a.b/c?d=1 ."),
        ("The end.Next: amazon.com's 'deal'", "The end . Next : amazon.com ’s ‘ deal ’"),
        ("café नमस्ते 北京GDP增长7.5%。", "café नमस्ते 北 京 GDP 增 长 7.5 % 。"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


def test_tokens_cover_all_but_white_space():
    generator = random.Random(0)
    for _ in range(2000):
        text = "".join(generator.choices("aAnst1 .,'\"’-(\n\t\u00a0\u0301\x1c\u2028中😀", k=14))
        spans = token_spans(text, tokenized=False)
        assert [token for token, _, _ in spans] == tokenize(text)
        assert "".join(text[start:end] for _, start, end in spans) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "tokenized"),
    [
        ("japan 's nec corp. said so .", True),
        ("`` no , '' he said", True),
        ("stocks fell #.# percent", True),
        ("Japan's NEC said so.", False),
        ("prices rose, he said", False),
        ("prices rose.", False),
        ("北京今天下了大雨", False),
    ],
)
def test_tells_tokenized_from_raw(text, tokenized):
    assert (tokenized_evidence(text) > 0, tokenized_evidence(text) < 0) == (tokenized, not tokenized)
