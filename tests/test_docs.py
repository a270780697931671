"""The manual's examples run on the toy corpus. Those that would download or take long are only parsed."""

import importlib.util
import io
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import typer

import summjax
from summjax.cli import app
from summjax.data.generated import generated_pairs
from summjax.extractive.learners import LEARNERS
from summjax.models import MODELS
from summjax.pretrained import is_pretrained
from summjax.runs.config import Config
from summjax.runs.config_files import built_in_configs, read_config
from summjax.text.vocabulary import UNKNOWN
from tests.helpers import WORDS, random_params, write_pairs
from tests.models.tiny import BATCH, predictions
from tests.training.runs import logged

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *DOCS]
PAIRS = generated_pairs(3, seed=7)

PLACEHOLDER = r"\b[A-Z]{3,}\b|\["
ELSEWHERE = r"://|tfds:|\b(google|facebook|FacebookAI)[\w-]*/|runs/(?![ab]\b)|--data (?!corpus)"
SLOW = r"^(demo|train|tune|bench)\b"
NEEDS_A_CHECKER = r"^check\b|^report (?!.*--no-facts)|factual|consisten|load_checker|summjax\.check"
NEEDS_SPACY = r"triple|claims"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    """Each one's standard input and arguments, as text, and whether a launcher gets it."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if found := re.fullmatch(r'(?:echo "(.*)" \| )?(?:uv run )?(summjax|.*launch/.* --) (.*)', line):
            yield found[1] or "", re.split(r" +# | > ", found[3])[0], found[2] != "summjax"


def can_run(text):
    has_spacy = importlib.util.find_spec("spacy") and importlib.util.find_spec("en_core_web_sm")
    return not re.search(f"{ELSEWHERE}|{NEEDS_A_CHECKER}", text) and (
        has_spacy or not re.search(NEEDS_SPACY, text)
    )


def parsed(text):
    """The command's name and parameters. In a synopsis, every optional part counts."""
    text = re.sub(r"\|\w+|\.\.\.|(?<!\S)\[|(?<=\S)\](?=\.\.\.| |$)", "", text) if " [" in text else text
    words, command = shlex.split(re.sub(r" [A-Z]\b", " 1", text)), typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.name, command.make_context(command.name, words).params


@pytest.fixture
def examples_folder(toy_corpus, toy_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    Path("corpus").symlink_to(toy_corpus)
    shutil.copytree(toy_run, "runs/a")
    Path("runs/b").symlink_to("a")  # In place of the training that is too slow to run.


def provide_files(text):
    """Three texts under each name that the example reads."""
    for name in re.findall(r"(?<![\w/.-])(?<!-o )(\w+\.(?:txt|jsonl))\b", text):
        if not Path(name).exists() and name.endswith(".jsonl"):
            write_pairs(Path(name), [pair.values() for pair in PAIRS])
        elif not Path(name).exists():
            Path(name).write_text("".join(f"{pair['source']}\n" for pair in PAIRS))


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.stem)
def test_the_commands_work(page, examples_folder, summjax_command, monkeypatch):
    for given, text, launched in commands(page):
        name, parameters = parsed(text)
        is_concrete = not re.search(PLACEHOLDER, text)
        if name == "train" and parameters["config"] != "CONFIG" and not is_pretrained(parameters["config"]):
            recipe = parameters["config"], parameters["overrides"] or ()
            assert read_config(*recipe).values.get("pretrained") or summjax.resolve_config(*recipe)
        if is_concrete and can_run(text) and not (launched or re.search(SLOW, text)):
            provide_files(text)
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(given.encode()))))
            assert summjax_command(*shlex.split(text))[0] == 0, text


def run_python(page):
    names = {"summjax": summjax, "summaries": ["a b", "c"], "references": ["a b", "d"]}
    for example in blocks(page, "python"):
        program = compile(example, page.name, "exec")
        for name in re.findall(r"\bsummjax\.(\w+)\(", example):
            assert name in summjax.__all__
        if can_run(example.replace("runs/gist", "")):
            provide_files(example)
            exec(program, names)
    return names


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.stem not in ("python", "tutorial")],
    ids=lambda page: page.stem,
)
def test_the_python_examples_work(page, examples_folder):
    run_python(page)


def test_the_python_api_does_what_its_page_shows(examples_folder):
    names = run_python(ROOT / "docs/python.md")
    assert names["summaries"] == ["Ana Lima opens library in Porto"]
    assert len(names["details"].attention) == len(names["details"].tokens)
    assert len(names["best"]) <= 5


def test_the_example_of_a_new_model_trains_and_decodes_as_it_was_trained(examples_folder, monkeypatch):
    page = ROOT / "docs/tutorial.md"
    monkeypatch.setitem(MODELS, "gist", None)  # So that the page's entry is gone afterwards.
    Path("gist.yaml").write_text(blocks(page, "yaml")[0])
    names = run_python(page)
    assert logged(Path("runs/gist"), "validation")[-1][1] < 0.5
    assert "speaks in" in summjax.load("runs/gist", devices=1).summarize(
        "Ana Lima gave a long speech in Porto."
    )

    model = names["Gist"](names["GistConfig"](embedding_size=4, hidden_size=5), WORDS)
    totals, distributions, _ = predictions(model, random_params(model), BATCH)
    gold = np.take_along_axis(
        np.asarray(distributions), np.where(BATCH.target < WORDS, BATCH.target, UNKNOWN)[..., None], -1
    )
    assert float(totals.token_loss) == pytest.approx(-np.log(gold[BATCH.target > 0]).sum(), rel=1e-5)


def test_every_command_config_and_key_is_documented():
    pages = "".join(page.read_text() for page in DOCS)
    text = "".join(re.findall(r"^\|[^|]*", pages, re.MULTILINE))  # The first column of each table.
    keys = [key for section in Config().model_dump().values() if isinstance(section, dict) for key in section]
    configs = [*(config for config, _ in MODELS.values()), *LEARNERS.values()]
    keys += [key for config in configs for key in config.model_fields]
    assert [name for name in [*built_in_configs(), *keys] if f"`{name}`" not in text] == []
    assert [name for name in typer.main.get_command(app).commands if f"summjax {name}" not in pages] == []


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([\w./]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
