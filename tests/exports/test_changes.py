from types import SimpleNamespace

from lesionseg.change.verdict import Change
from lesionseg.exports.changes import reason
from lesionseg.results.series import Pair


def test_a_change_that_rounds_to_nothing_has_no_minus_sign():
    undated = SimpleNamespace(day=None)
    text = reason(Pair(undated, undated, Change(ratio=0.998, spread=0.1)))
    assert text.startswith("The area changed by +0% (")
