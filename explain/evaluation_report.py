"""A comparison as one HTML file that needs no server and no network, and as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from explain import report
from explain.figures import evaluation
from ml_core.evaluation import wording
from ml_core.evaluation.cases import SIDES
from ml_core.evaluation.wording import Cell
from ml_core.language import gettext as _

MOST_LISTED = 200


def page(
    title: str, compared: Mapping[str, Any], names: Mapping[str, str], notes: Sequence[str]
) -> str:
    """`names` are those of the sides to show: both, or the candidate alone."""
    header, *rows = _figures(compared, names)
    parts = [f"<p>{escape(note)}</p>" for note in notes]
    sections = [_section("", _table([cell.value for cell in header], rows) + "".join(parts))]
    titles = evaluation.titles(compared["curves"], names)
    many = evaluation.has_many_classes(compared["curves"])
    for name, figure in evaluation.figures(compared["curves"], names).items():
        meta = figure["layout"]["meta"]
        figure["layout"] |= {"template": {}, "font": {"family": "system-ui, sans-serif"}}
        plot = report.plot(figure, name, first=len(sections) == 1, height=f"{meta['height_px']}px")
        sections.append(_section(titles[name], plot, wide="confusion" in name and many))
    for heading, cases in (
        (_("Misses and false alarms"), compared["mistakes"]),
        (_("Episodes where they differ"), compared["changed"]),
    ):
        if cases:
            sections.append(_section(f"{heading} ({len(cases):,})", _cases(cases, names)))
    return report.whole(title, summary(compared, names), sections)


def summary(compared: Mapping[str, Any], names: Mapping[str, str]) -> str:
    if len(names) < len(SIDES):
        return _("Every example is healthy, so this shows false alarms alone.")
    words = {**names, "finding": wording.heading(compared["finding"]), "why": compared["why"]}
    return _("%(candidate)s against %(live)s: %(finding)s. %(why)s") % words


def lines(compared: Mapping[str, Any], names: Mapping[str, str]) -> list[str]:
    rows = [
        [f"{cell.value} ({cell.interval})" if cell.interval else cell.value for cell in row]
        for row in _figures(compared, names)
    ]
    for name, title in (
        ("roc", _("Area under the ROC curve")),
        ("precision_recall", _("Average precision")),
    ):
        areas = [compared["curves"][side].get(name, {}).get("area") for side in names]
        if None not in areas:
            rows.append([title, *(f"{area:.3f}" for area in areas), ""][: len(rows[0])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _figures(compared: Mapping[str, Any], names: Mapping[str, str]) -> list[list[Cell]]:
    both = len(names) == len(SIDES)
    header = [_("Held out, with 95% intervals"), *names.values(), *[_("Difference")] * both]
    return [list(map(Cell, header))] + [
        [Cell(row.title), *(row.cells[SIDES.index(side)] for side in names), *[row.change] * both]
        for row in wording.rows(compared["measures"], compared["finding"])
    ]


def _cases(cases: Sequence[Mapping[str, Any]], names: Mapping[str, str]) -> str:
    rows = [
        [case["file"], wording.label(case["classes"]), *(wording.outcome(case[s]) for s in names)]
        for case in cases[:MOST_LISTED]
    ]
    more = f"<p>{_('Only the first %d are listed.') % MOST_LISTED}</p>" * (len(cases) > MOST_LISTED)
    return _table([_("File"), _("Label"), *names.values()], (map(Cell, r) for r in rows)) + more


def _table(header: Sequence[str], rows: Iterable[Iterable[Cell]]) -> str:
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(cell: Cell) -> str:
    return f"<td>{escape(cell.value)} <small>{escape(cell.interval)}</small></td>"


def _section(heading: str, content: str, wide: bool = True) -> str:
    title = f"<h2>{escape(heading)}</h2>" if heading else ""
    return f"""<section{' class="wide"' * wide}>{title}{content}</section>"""
