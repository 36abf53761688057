from itertools import islice

import numpy as np
import pytest

from ml_core.watching import hunches
from tests.sketches import sketch

SEEDS = range(5)


def taught(random, **counts):
    names = [name for name, count in counts.items() for _ in range(count)]
    return [
        hunches.Taught(sketch(random, name), (name,), f"{name}{n}") for n, name in enumerate(names)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rare_fault_is_asked_about_before_a_common_one_is_asked_about_often(seed):
    random, names = np.random.default_rng(seed), ["leak"] * 30 + ["rub"] * 4 + ["normal"] * 60
    wishes = hunches.wishes(taught(random, normal=20), [sketch(random, name) for name in names])
    assert {"leak", "rub"} <= {names[wish.place] for wish in islice(wishes, 4)}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_steady_machine_gives_no_questions(seed):
    random = np.random.default_rng(seed)
    assert not list(hunches.wishes(taught(random, normal=20), [sketch(random) for _ in range(80)]))


def test_copies_are_asked_about_once():
    random = np.random.default_rng(0)
    [wish] = hunches.wishes(taught(random, normal=20), [sketch(random, "leak")] * 10)
    assert wish.why == "novel"


def test_a_fault_that_is_well_known_gives_way_to_a_new_one_and_to_a_borderline_case():
    random = np.random.default_rng(0)
    pool = [sketch(random, "rub"), sketch(random, score=0.98)]
    pool += [sketch(random, "leak") for _ in range(10)] + [sketch(random) for _ in range(150)]
    wishes = hunches.wishes(taught(random, normal=20, leak=12), pool)
    whys = {wish.place: wish.why for wish in wishes}
    known = whys.keys() & range(2, 12)
    assert (whys[0], whys[1]) == ("novel", "borderline")
    assert list(whys).index(0) < list(whys).index(1) < min(map(list(whys).index, known))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("said", "truth"), [("normal", "leak"), ("leak", "normal"), ("rub", "leak")]
)
def test_a_wrong_label_is_doubted_and_no_other(seed, said, truth):
    random = np.random.default_rng(seed)
    right = taught(random, normal=20, leak=6, rub=6)
    assert not hunches.doubts(right)
    # Its own near copies must not vouch for it.
    wrong = [hunches.Taught(sketch(random, truth), (said,), "slip")] * 3
    [doubt] = hunches.doubts(right + wrong)
    assert (doubt.episode, doubt.classes) == ("slip", (truth,))


def test_the_first_examples_of_a_fault_and_an_unnamed_one_are_not_doubted():
    random = np.random.default_rng(0)
    unnamed = hunches.Taught(sketch(random, "leak"), ("background",), "unnamed")
    assert not hunches.doubts([*taught(random, normal=20, leak=6, rub=2), unnamed])
    faint = hunches.Taught(sketch(random), ("knock",), "missed")
    assert not hunches.doubts([*taught(random, normal=20), faint])


def test_sketches_that_are_all_alike_or_hold_nothing_break_nothing():
    blank = sketch(np.random.default_rng(0), "leak")._replace(look=np.full(4, np.nan))
    labels = [hunches.Taught(blank, ("normal",), str(n)) for n in range(3)]
    assert not hunches.doubts(labels)
    assert not list(hunches.wishes(labels, [blank] * 3))
