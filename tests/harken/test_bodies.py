import json

from hypothesis import given, settings
from hypothesis import strategies as st

from harken.api.bodies import brackets

TEXTS = st.text('"\\[]{}a\u00e9', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)


def steps_of(value):
    if not isinstance(value, list | dict):
        return []
    inner = value.values() if isinstance(value, dict) else value
    return [1, *(step for each in inner for step in steps_of(each)), -1]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES, st.booleans())
def test_brackets_inside_strings_are_not_counted(value, escaped):
    assert brackets(json.dumps(value, ensure_ascii=escaped).encode()).tolist() == steps_of(value)
