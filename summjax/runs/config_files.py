"""CONFIG as plain values: a built-in name or a YAML file, which may extend another. Needs no JAX."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from summjax.base.errors import InputError
from summjax.base.settings import Settings, suggestion
from summjax.base.yaml_text import parse_assignment, parse_yaml
from summjax.data.files import PathLike, joined, read_lines
from summjax.pretrained.hub import is_pretrained, located

Overrides = Mapping[str, Any] | Iterable[str]

USUAL_MODEL = "pointer_generator"
MAX_CHARACTERS = 1_000_000
MAX_EXTENDED = 32

_PACKAGE = Path(__file__).parents[1]
# A wheel has the configs inside the package, a checkout beside it.
_BUILT_IN = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class ConfigValues(NamedTuple):
    values: dict[str, Any]
    origin: str

    @property
    def model_name(self) -> str | None:
        model = self.values.get("model")
        return str(model.get("name")) if isinstance(model, dict) else None

    def overridden(self, overrides: Overrides) -> "ConfigValues":
        """`overrides` maps dotted keys to values, or lists them as KEY=VALUE."""
        values = self.values
        pairs = list(
            overrides.items() if isinstance(overrides, Mapping) else map(parse_assignment, overrides)
        )
        for key, value in pairs:
            for part in reversed(key.split(".")):
                value = {part: value}
            values = _merge(values, value)
        return ConfigValues(values, self.origin + " with --set" * bool(pairs))


class Recipe(NamedTuple):
    """A CONFIG as its user wrote it: the values of their own files, and the built-in that those extend."""

    values: dict[str, Any]
    origin: str

    @classmethod
    def read(cls, config: PathLike | Settings) -> Self:
        if isinstance(config, Settings):
            named = config.model_dump(include={"model": {"name"}})
            return cls(_merge(named, config.model_dump(mode="json", exclude_unset=True)), "config")
        if is_config(config) or not is_pretrained(config):
            values = _read(str(config), Path(), ())
        else:
            from summjax.pretrained.encoder_checkpoint import is_encoder  # Imports JAX, as the model will.

            parent = "finetune_classifier" if is_encoder(config) else "finetune"
            values = {"extends": parent, "pretrained": str(config)}
        if isinstance(values.get("pretrained"), str):
            values["pretrained"] = located(values["pretrained"])
        return cls(values, str(config))

    def resolved(self) -> ConfigValues:
        values = dict(self.values)
        while path := built_in_configs().get(values.pop("extends", "")):
            values = _merge(_sections(path), values)
        return ConfigValues(values, self.origin)

    def by_dotted_keys(self) -> dict[str, Any]:
        values = flattened(self.resolved().values)
        return values if values.get("pretrained") else {"model.name": USUAL_MODEL} | values


def built_in_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}


def is_config(name: PathLike) -> bool:
    return (
        str(name) in built_in_configs()
        or str(name).lower().endswith((".yaml", ".yml"))
        or Path(name).is_file()
    )


def read_config(config: PathLike | Settings, overrides: Overrides = ()) -> ConfigValues:
    return Recipe.read(config).resolved().overridden(overrides)


def flattened(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= (
            flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
        )
    return flat


def _read(name: str, folder: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    if len(extending) > MAX_EXTENDED:
        raise InputError(f"{extending[0]}: extends a chain of more than {MAX_EXTENDED} configs")
    if name in built_in_configs():
        return {"extends": name}
    if not (path := folder / name).is_file():
        place = f"{extending[-1]} extends " if extending else ""
        advice = suggestion(name, built_in_configs(), "`summjax list configs` shows the built-in ones")
        raise InputError(f"{place}{name}: no such config or file; {advice}")
    if path.resolve() in map(Path.resolve, extending):
        raise InputError(f"{path}: extends itself")
    values = _sections(path)
    parent = values.pop("extends", None)
    if not isinstance(parent, str | None):
        raise InputError(f"{path}: extends takes one name or file, not {str(parent)[:60]}")
    return _merge(_read(parent, path.parent, (*extending, path)), values) if parent else values


def _sections(path: Path) -> dict[str, Any]:
    text = joined(path, read_lines(path, MAX_CHARACTERS), MAX_CHARACTERS)
    values = parse_yaml(text.replace("\N{NO-BREAK SPACE}", " "), str(path))  # Web pages indent with those.
    if not isinstance(values, dict):
        cause = "the file is empty; " * (values is None)
        raise InputError(f"{path}: {cause}expected sections such as 'model:' and 'training:'")
    # A section whose keys are all commented out changes nothing.
    return {key: value for key, value in values.items() if value is not None or key == "pretrained"}


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
