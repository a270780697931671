"""CONFIG as plain values: a built-in name or a YAML file, which may extend another. Needs no JAX."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from summjax.base.errors import InputError
from summjax.base.settings import Settings, suggestion
from summjax.base.yaml_text import parse_assignment, parse_yaml
from summjax.data.files import PathLike, joined, read_lines
from summjax.pretrained import is_pretrained

Overrides = Mapping[str, Any] | Iterable[str]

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


def built_in_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}


def is_config(name: PathLike) -> bool:
    return (
        str(name) in built_in_configs()
        or str(name).lower().endswith((".yaml", ".yml"))
        or Path(name).is_file()
    )


def read_config(config: PathLike | Settings, overrides: Overrides = ()) -> ConfigValues:
    if isinstance(config, Settings):
        values = config.model_dump()
    elif not is_config(config) and is_pretrained(config):
        from summjax.pretrained.encoder_checkpoint import is_encoder  # Imports JAX, as the model will.

        values = _read("finetune_classifier" if is_encoder(config) else "finetune", Path(), ()) | {
            "pretrained": str(config)
        }
    else:
        values = _read(str(config), Path(), ())
    return ConfigValues(values, "config" if isinstance(config, Settings) else str(config)).overridden(
        overrides
    )


def _read(name: str, folder: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    path = built_in_configs().get(name) or folder / name
    if not path.is_file():
        place = f"{extending[-1]} extends " if extending else ""
        advice = suggestion(name, built_in_configs(), "`summjax list configs` shows the built-in ones")
        raise InputError(f"{place}{name}: no such config or file; {advice}")
    if path.resolve() in map(Path.resolve, extending):
        raise InputError(f"{path}: extends itself")
    if len(extending) > MAX_EXTENDED:
        raise InputError(f"{extending[0]}: extends a chain of more than {MAX_EXTENDED} configs")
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
