import pytest

import summjax

TEXT = "Mr. Lee met  Dr. Roy. They talked\nfor hours! Was it useful? Nobody knows."


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Mr. Lee met  Dr. Roy.\nThey talked for hours!\nWas it useful?"),
        ({"sentences": 1}, "Mr. Lee met  Dr. Roy."),
        ({"max_length": 7}, "Mr. Lee met  Dr. Roy.\nThey talked"),
    ],
)
def test_lead(options, expected):
    assert summjax.load("lead").summarize([TEXT, " "], **options) == [expected, ""]


def test_a_misspelt_option_is_refused():
    with pytest.raises(summjax.InputError, match="did you mean 'max_length'"):
        summjax.load("lead").summarize(TEXT, max_lenght=3)


def test_lead_3_is_near_the_published_scores(real_data):
    (result,) = summjax.evaluate(
        "lead", real_data / "cnndm", protocol="cnndm", metrics="rouge1,rouge2,rougeL"
    )
    assert [result[name]["f1"] for name in ("rouge1", "rouge2", "rougeL")] == pytest.approx(
        [40.34, 17.70, 36.57], abs=0.5
    )
