"""A comparison's figures in words, for the page, the report and the terminal alike."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ml_core.evaluation.cases import SIDES
from ml_core.evaluation.finding import Finding
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.language import gettext as _

LOWER_IS_BETTER = ("cost", "false_alarms", "disturbed", "brier")
PER_EPISODES = 100  # costs are given for so many


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""


@dataclass(frozen=True)
class Row:
    title: str
    cells: list[Cell]  # by side
    change: Cell  # whether it is more than chance, and by which test
    worse: bool


def rows(measures: Iterable[Mapping[str, Any]], finding: str = "") -> list[Row]:
    """With too few episodes for a fair test, nothing is called better."""
    found = []
    for measure in measures:
        change = measure.get("change") or {"sign": 0, "test": ""}
        gain = -change["sign"] if measure["name"] in LOWER_IS_BETTER else change["sign"]
        cells = [_cell(measure, measure[side]) for side in SIDES]
        said = Cell("") if finding == Finding.UNPROVEN and gain >= 0 else _change(change, gain)
        found.append(Row(_title(measure), cells, said, worse=gain < 0))
    return found


def heading(finding: str) -> str:
    return {
        Finding.WORSE: _("Worse"),
        Finding.UNPROVEN: _("Not enough evidence"),
        Finding.NO_WORSE: _("No worse"),
        Finding.BETTER: _("Better"),
    }[Finding(finding)]


def label(classes: Sequence[str]) -> str:
    words = {NORMAL: _("normal"), BACKGROUND: _("unknown"), DISTURBANCE: _("disturbance")}
    return " + ".join(words.get(name, name) for name in classes)


def outcome(said: Mapping[str, Any]) -> str:
    if not said["flagged"]:
        return label([NORMAL])
    return label(said["faults"] or [DISTURBANCE if said["disturbance"] else BACKGROUND])


def _title(measure: Mapping[str, Any]) -> str:
    if measure["name"] == "per_week":
        minutes = math.ceil(measure["running_s"] / 60)
        time = _("%d min") % minutes if minutes < 120 else _("%s h") % _number(minutes / 60)
        return _("False alarms a week on one machine, from %s of running") % time
    if "fault" in measure:
        titles = {
            "caught": _("%(fault)s: caught, of %(episodes)d"),
            "named": _("%(fault)s: named, of %(episodes)d"),
        }
    else:
        titles = {
            "cost": _("Cost of mistakes in %(per)d episodes, in false alarms"),
            "caught": _("Faults caught, of %(episodes)d"),
            "named": _("Faults named rightly, of %(episodes)d"),
            "rejected": _("Untaught faults called unknown, of %(episodes)d"),
            "false_alarms": _("False alarms, of %(episodes)d healthy"),
            "disturbed": _("Disturbances that page someone, of %(episodes)d"),
            "flagged": _("Windows flagged, of %(episodes)d"),
            "brier": _("Error of its chances (Brier score)"),
        }
    return titles[measure["name"]] % {**measure, "per": PER_EPISODES}


def _cell(measure: Mapping[str, Any], estimate: Mapping[str, Any]) -> Cell:
    ends = [estimate[end] for end in ("low", "high") if estimate.get(end) is not None]
    if measure.get("counts"):
        count = round(estimate["value"] * measure["episodes"])
        return Cell(f"{count:,}", _between([f"{100 * end:.0f}" for end in ends], "%"))
    scale = PER_EPISODES if measure["name"] == "cost" else 1
    return Cell(_number(scale * estimate["value"]), _between([_number(scale * e) for e in ends]))


def _between(ends: Sequence[str], unit: str = "") -> str:
    return _("%(low)s to %(high)s") % {"low": ends[0], "high": ends[1] + unit} if ends else ""


def _change(change: Mapping[str, Any], gain: int) -> Cell:
    if not change["test"]:
        return Cell("")
    p = "p < 0.001" if change["p"] < 0.001 else f"p = {change['p']:.2g}"
    words = {1: _("better"), 0: _("could be chance"), -1: _("worse")}
    return Cell(words[gain], _("%s, t-test") % p if change["test"] == "t" else p)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 3):.2g}"
