"""All that it takes to open what earlier releases stored.

A key that is merely new needs nothing here, as long as its default means what its absence did.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from summjax.base.errors import InputError
from summjax.data.buckets import is_bucket
from summjax.pretrained.generation import SHORTLIST
from summjax.pretrained.hub import located
from summjax.runs.config_files import Recipe

if TYPE_CHECKING:
    from summjax.runs.folder import Manifest
    from summjax.runs.run import Run

FORMAT = 1


def upgraded_manifest(fields: dict[str, Any], path: Path) -> dict[str, Any]:
    if (version := fields["format"]) != FORMAT:
        raise InputError(f"{path}: has format {version}, but this summjax reads {FORMAT}; upgrade it")
    match fields:
        case {"conventions": {"chinese_script": str()} as conventions}:  # Its scripts could go unrecorded.
            return fields | {"conventions": {"scripts": ["CJK"]} | conventions}
    return fields


def upgraded_config(values: dict[str, Any]) -> dict[str, Any]:
    if isinstance(name := values.get("pretrained"), str):  # Its folder's path could be relative.
        values = values | {"pretrained": located(name)}
    match values:
        case {"pretrained": str(), "model": {"name": "transformer"}, "decoding": dict(decoding)}:
            # It could lack a shortlist, and the default for whole words is too short.
            values = values | {"decoding": {"shortlist": SHORTLIST} | decoding}
    return values


def is_resplit(earlier: "Run", run: "Run", manifest: "Manifest") -> bool:
    """Whether a selector's sentences or a checker's claims differ only as the splitter of 0.1.0 explains.

    Their digest is of sentences, which can't be made again, and that release kept no hashes of sources.
    """
    if manifest.sources_digest is not None:
        return False
    gap = abs(earlier.data.pairs - run.data.pairs)
    if claims := earlier.config.claims:  # One changed sentence changes the random draws after it.
        same_name = Path(earlier.data.path).name == Path(run.data.path).name
        return same_name and claims == run.config.claims and gap <= earlier.data.pairs / 10
    shared = earlier.vocabulary.ids.keys() & run.vocabulary.ids.keys()
    return (
        not earlier.conventions.tokenized
        and gap <= earlier.data.pairs / 1000
        and len(shared) >= 0.95 * len(earlier.vocabulary.words)
    )


def presumed_values(recipe: Recipe, stored_config: Path) -> dict[str, Any]:
    """What `recipe` said, by dotted keys, when it last trained a run that kept no copy of it.

    A difference from the run's config may come from --set or from an edit. It counts as an edit only
    in a file that has been saved since, or where it names another model.
    """
    file = Path(recipe.origin)
    if (
        file.is_file()
        and not is_bucket(stored_config)
        and file.stat().st_mtime > stored_config.stat().st_mtime
    ):
        recipe = recipe._replace(values={"extends": recipe.values.get("extends")})
    values = recipe.by_dotted_keys()
    return {key: value for key, value in values.items() if key not in ("pretrained", "model.name")}
