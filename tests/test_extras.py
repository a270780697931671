import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from summjax import InputError
from summjax.base.extras import extra_requirements, require_extra


def test_the_extras_are_those_of_the_project_with_no_mention_of_itself():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    declared, found = project["optional-dependencies"], extra_requirements()
    assert found.keys() == declared.keys()
    assert {*found["facts"]} == {*declared["facts"], *declared["pretrained"]} - {"summjax[pretrained]"}


@pytest.mark.parametrize("has_pip", [True, False])
def test_a_missing_extra_names_its_packages_and_this_python(monkeypatch, has_pip):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr("importlib.util.find_spec", {"pip": has_pip or None, "here": True}.get)
    require_extra("tfds", "here", needed_by="this")
    with pytest.raises(InputError, match=r"^this needs gone; install the extra summjax\[tfds\]") as error:
        require_extra("tfds", "here", "gone", needed_by="this")
    with_pip = ["/my env/python", "-m", "pip", "install", "tensorflow>=2.18"]
    with_uv = ["uv", "pip", "install", "tensorflow>=2.18", "--python", "/my env/python"]
    assert shlex.split(str(error.value).partition("with: ")[2]) == (with_pip if has_pip else with_uv)
