"""YAML files and KEY=VALUE arguments as plain data."""

from typing import Any

import yaml

from summjax.base.errors import InputError

MAX_NESTING = 32
MAX_VALUES = 100_000


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: expected KEY=VALUE, such as training.batch_size=32")
    if key.count(".") >= MAX_NESTING:
        raise InputError(f"--set {key[:40]}...: nested more than {MAX_NESTING} deep")
    return key.strip(), parse_yaml(value, f"--set {text}")


class _StrictLoader(yaml.SafeLoader):
    """Keeps to the limits, with each alias counted as all that it stands for, and refuses repeated keys."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            self._count_again(node, self._depth + 1, event.start_mark)
            return node
        self._depth += 1
        self._count(self._depth, event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
        return node

    def _count_again(self, node: Any, depth: int, mark: Any) -> None:
        self._count(depth, mark)
        if node.end_mark is None:
            raise _refusal("an alias stands inside its own anchor", mark)
        for item in node.value if isinstance(node, yaml.CollectionNode) else ():
            for child in item if isinstance(item, tuple) else [item]:
                self._count_again(child, depth + 1, mark)

    def _count(self, depth: int, mark: Any) -> None:
        self._values += 1
        if depth > MAX_NESTING:
            raise _refusal(f"nested more than {MAX_NESTING} deep", mark)
        if self._values > MAX_VALUES:
            raise _refusal(f"more than {MAX_VALUES:,} values, counting what aliases repeat", mark)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    """PyYAML lets one silently replace the first, and with it a whole section."""
    seen = set()
    for key, _ in node.value:
        if str(key.value) in seen:
            raise _refusal(f"{key.value} appears twice", key.start_mark)
        seen.add(str(key.value))


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def parse_yaml(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = "indent with spaces, not tabs" if r"'\t'" in str(error.problem) else error.problem
        raise InputError(f"{origin}{line}: {problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin}: not a config ({error})") from error
