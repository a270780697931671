import re
from pathlib import Path

from summjax.extractive.learners import LEARNERS
from summjax.models import MODELS
from summjax.training.config import Config
from summjax.training.config_files import built_in_configs

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_examples_run(toy_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus").symlink_to(toy_corpus)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL):
        exec(example, names)
    assert len(names["summaries"]) == 1
    assert len(names["details"].attention) == len(names["details"].tokens)
    assert len(names["best"]) <= 5


def test_every_config_and_key_is_documented():
    pages = "".join(page.read_text() for page in DOCS.glob("*.md"))
    text = "".join(re.findall(r"^\|[^|]*", pages, re.MULTILINE))  # The first column of each table.
    keys = [key for section in Config().model_dump().values() if isinstance(section, dict) for key in section]
    configs = [*(config for config, _ in MODELS.values()), *LEARNERS.values()]
    keys += [key for config in configs for key in config.model_fields]
    assert [name for name in [*built_in_configs(), *keys] if f"`{name}`" not in text] == []
