"""One beam search over an opaque state, and the summarizer that feeds it text."""

from summjax.decoding.beam import WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.loops import beam_search, search
from summjax.search_config import SearchConfig

__all__ = ["Hypotheses", "SearchConfig", "WordRules", "beam_search", "search"]
