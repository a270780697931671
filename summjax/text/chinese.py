"""Chinese words."""


def words(text: str) -> list[str]:
    """Jieba's words of `text`, punctuation included and spaces left out."""
    import rjieba  # Loads its dictionary, which other text doesn't need.

    return [word for word in rjieba.cut(text) if not word.isspace()]
