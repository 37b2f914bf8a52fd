import pytest

from lesionseg.evaluation.caveats import caveats_of


@pytest.mark.parametrize(("count", "cases"), [(1, "1 case"), (2, "2 cases")])
def test_a_count_agrees_with_its_noun(count, cases):
    assert caveats_of({"seen_left_out": count, "missing_predictions": ["absent"] * count}) == [
        f"The scores leave out {cases} that the model has trained or validated on.",
        f"There is no prediction for {cases}. A missing one counts as a failure.",
    ]


def test_a_clean_evaluation_has_no_caveats():
    assert caveats_of({"seen_left_out": 0, "missing_predictions": [], "clicks": 0}) == []
