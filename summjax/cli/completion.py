"""What the shell offers for an argument. Where nothing matches, it turns to file names."""


def configs() -> list[str]:
    from summjax.runs.config_files import built_in_configs

    return list(built_in_configs())


def methods() -> list[str]:
    from summjax.extractive import METHODS

    return list(METHODS)


def protocols() -> list[str]:
    from summjax.metrics.protocols import PROTOCOLS

    return list(PROTOCOLS)


def metrics(incomplete: str) -> list[str]:
    """Completes the last name of a list."""
    from summjax.metrics.names import NAMES

    earlier = incomplete[: incomplete.rfind(",") + 1]
    return [earlier + name for name in NAMES]
