"""One compiled beam search over an opaque state."""

from summjax.base.search_config import SearchConfig
from summjax.decoding.beam import WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.loops import beam_search, search

__all__ = ["Hypotheses", "SearchConfig", "WordRules", "beam_search", "search"]
