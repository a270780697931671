import unicodedata

import pytest

from summjax.text.alignment import LOST, restore


def as_t5(character):
    """It lacks most of what is not ASCII, and normalizes the rest."""
    normal = unicodedata.normalize("NFKC", character)
    return "".join(each if (each.isascii() and each != "<") or each in "ó°–" else LOST for each in normal)


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("The limit is 10 µg a litre.", "the limit is 10 ?g.", "The limit is 10 µg."),
        ("The limit is 10 µg a litre.", "the limit is 10 g.", "The limit is 10 µg."),
        ("Add 5 g of salt and 10 µg of iodine.", "add 5 g and 10 ?g of it", "Add 5 g and 10 µg of it"),
        ("They met Wałęsa in Łódź on Friday.", "?ód? hosts wa?sa on friday", "Łódź hosts Wałęsa on Friday"),
        ("At −40 it drifts <2% or ≤ 5.", "at 40 it drifts ?2% or ? 5.", "At −40 it drifts <2% or ≤ 5."),
        ("Use 1½ cups on 10² m².", "use 11?2 cups on 102 m2.", "Use 1½ cups on 10² m²."),
        ("It is up .5 points.", "it is up.5 points.", "It is up .5 points."),
        ("The cost was ¥300 or ₹200.", "the cost was 300.", "The cost was ¥300."),
        ("α-synuclein binds it.", "?-synuclein binds it.", "α-synuclein binds it."),
        ("It took 3 µs.", "it's quick ? now", "It's quick now"),
        ("The U.S. and the WHO met. The talks failed.", "the u.s. left the talks", "The U.S. left the talks"),
        ("Police said police came. Smith left.", "then police and smith left", "Then police and Smith left"),
        # A model that knows capitals keeps its own.
        ("Police came. The WHO agreed.", "Those who saw police told us.", "Those who saw police told us."),
        ("It said the pool is shut.", "The pool is shut.", "The pool is shut."),
        ("It cut 10 000 jobs.", "It cut 10 jobs.", "It cut 10 000 jobs."),
        ("It cut 10 000 jobs.", "It cut 10,000 jobs.", "It cut 10,000 jobs."),
        ("Some 10-15 people came.", "Some 10 to 15 people came.", "Some 10-15 people came."),
        ("It fell to -15 at night, and 15 fled.", "It fell to 15 at night.", "It fell to -15 at night."),
        ("It fell to -15 at night, and 15 fled.", "Up to 15 ran.", "Up to 15 ran."),
        ("She won 6-1 6-1 in 1 hour, on day 6.", "On day 6 she won 6-1 6-1.", "On day 6 she won 6-1 6-1."),
        ("They led 2-0 and won 3-1.", "They won 2-1.", "They won 2-1."),
        ("It cut 10 000 000 jobs.", "It cut 10 000 jobs.", "It cut 10 000 000 jobs."),
        ("the council met on friday .", "the council met .", "the council met ."),
    ],
)
def test_copied_text_comes_back_as_the_source_has_it(source, written, expected):
    assert restore([written.replace("?", LOST)], source, as_t5) == [expected]
