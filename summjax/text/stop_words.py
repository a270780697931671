"""Words that say nothing of a sentence's topic. Trained extractors depend on the English and Chinese ones."""

import functools

import stop_words

from summjax.base.errors import InputError

_CODES = {name: code for code, name in stop_words.LANGUAGE_MAPPING.items()} | {"no": "nb"}

_ENGLISH = """
a about above across after again against ago all almost along already also although always am among an and
another any anybody anyone anything anyway are around as at away be became because become becomes been
before behind being below beside besides between beyond both but by can cannot could despite did do does
doing done down during each either else enough etc even ever every everybody everyone everything except few
for from further get gets getting go goes going gone got had has have having he hence her here hers herself
him himself his how however i if in indeed inside instead into is it its itself just least less let like
many may maybe me meanwhile might mine more moreover most mostly mr mrs ms much must my myself near nearly
neither never nevertheless no nobody none nor not nothing now of off often oh on once one only onto or other
others otherwise ought our ours ourselves out outside over own per perhaps quite rather really said same say
saying says several shall she should since so some somebody someone something sometimes still such than that
the their theirs them themselves then there therefore these they this those though through throughout thus
till to together told too toward towards under unless until up upon us very via was we well went were what
whatever when whenever where whereas wherever whether which while who whoever whom whose why will with
within without would yes yet you your yours yourself yourselves
"""
# What is left of contractions, and of a corpus's names for brackets and rare words.
_PIECES = """
s t d m n ll re ve ca wo aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn
lrb rrb lsb rsb lcb rcb unk
"""
_CHINESE = """
的 地 得 了 着 著 过 過 是 在 有 和 与 與 及 或 而 但 并 並 且 也 都 就 还 還 又 再 才 很 更
最 太 已 将 將 会 會 能 可 要 把 被 对 對 从 從 向 于 於 以 为 為 给 給 让 讓 由 到 之 其 此
该 該 各 每 等 个 個 些 这 這 那 哪 我 你 您 他 她 它 们 們 不 没 沒 吗 嗎 呢 吧 啊 呀 上 下
中 里 裡 后 後 前 时 時 说 說 称 稱 来 來 去 一 所 则 則 却 卻 即 如 因 我们 我們 你们 你們 他们
他們 她们 她們 它们 它們 自己 这个 這個 那个 那個 这些 這些 那些 这样 這樣 那样 那樣 这种 這種 一个 一個
一些 什么 什麼 怎么 怎麼 如何 因为 因為 所以 因此 但是 可是 不过 不過 然而 而且 并且 並且 或者 以及 如果
虽然 雖然 由于 由於 对于 對於 关于 關於 已经 已經 正在 可以 可能 没有 沒有 不是 就是 还是 還是 其中 之后
之後 之前 同时 同時 目前 表示 进行 進行
"""

STOP_WORDS = frozenset(f"{_ENGLISH} {_PIECES} {_CHINESE}".split())


def language_code(language: str) -> str:
    """ "de" for "de", "de-AT" and "German"."""
    name = language.lower().replace("_", "-").partition("-")[0]
    if (code := _CODES.get(name, name)) not in _CODES.values():
        raise InputError(
            f"unknown language {language!r}; choose from {', '.join(sorted({*_CODES.values()}))}"
        )
    return code


@functools.cache
def stop_words_of(code: str) -> frozenset[str]:
    return STOP_WORDS if code in ("en", "zh") else frozenset(stop_words.get_stop_words(code))
