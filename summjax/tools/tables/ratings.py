"""The figures of a rating study as a table for the terminal."""

from typing import Any

from summjax.tools.tables.style import new_table, number, plain_console


def print_ratings(results: dict[str, Any]) -> None:
    """Takes what `read_ratings` returns."""
    systems, alphas = results["systems"], results["alpha"]
    criteria = [name for name in alphas if name in systems[0]]
    table = new_table(
        "", *(name.replace("_", " ") for name in criteria), "taken for a person's, %", "by chance"
    )
    for system in systems:
        taken = system["taken_for_person"]
        means = (_figure(system[name]) + _test(system[name]) for name in criteria)
        table.add_row(system["system"], *means, _figure(taken, 1), number(taken["chance"], 1))
    table.add_section()
    table.add_row("Krippendorff's alpha", *map(number, alphas.values()))
    turing, console = results["turing_test"], plain_console()
    done = (f"{rater} {count * 100 // results['questions']}%" for rater, count in results["answers"].items())
    console.print(table, "")
    console.print(
        f"Turing-test rate, the % of choices that fell on a model: {_figure(turing, 1, ' ')}; "
        f"by chance {number(turing['chance'], 1)}",
        f"{results['rated_examples']:,} of {results['examples']:,} examples rated from 1 to 5, 95% intervals",
        f"Differences and p-values: paired t-test against {systems[0]['system']}",
        f"Questions answered: {', '.join(done)}",
        sep="\n",
    )


def _figure(figure: dict[str, Any], digits: int = 2, separator: str = "\n") -> str:
    interval = "-".join(number(end, digits) for end in figure["interval"] or ())
    return number(figure["mean"], digits) + (interval and f"{separator}({interval})")


def _test(figure: dict[str, Any]) -> str:
    return "" if figure.get("p_value") is None else f"\n{figure['difference']:+.2f} p={figure['p_value']:.3f}"
