"""A spreadsheet that lists machines, as people save one."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.tables import vocabulary
from ml_core.tables.blocks import BadRow, Hints, Rows, as_text, shown
from ml_core.tables.files import opened
from ml_core.tables.header import cell
from ml_core.tables.logs import SEPARATORS
from ml_core.tables.numbers import Numbers, is_number
from ml_core.tables.vocabulary import says, words
from plant import list_sheets, names

MAX_BYTES = 2 * 2**20
MAX_MACHINES = 2000
TITLE_ROWS = 100  # the most above the column names

NAME = vocabulary.MACHINE | {"name", "tag", "bezeichnung", "nom", "nombre"}
SAID = {
    "type": frozenset({"type", "typ", "kind", "class", "category", "tipo"}),
    "area": frozenset({"area", "location", "zone", "department", "line", "bereich", "standort"}),
    "criticality": frozenset({"criticality", "kritikalität", "criticité", "criticidad"}),
    "name": NAME,
}
BESIDE = NAME | vocabulary.FILLER | {"plant", "of", "factor"}
TOTAL = re.compile(vocabulary.SUMMARY.pattern + r"(:.*)?", re.IGNORECASE)
RULE = re.compile(r"[-=_*~`]{3,}")
NOT_GIVEN = {"", "-", "\N{EN DASH}", "n/a", "na", "nan", "null"}


@dataclass(frozen=True)
class Entry:
    """What is empty or None was not given."""

    row: int
    name: str
    type: str = ""
    area: str = ""
    criticality: float | None = None


@dataclass(frozen=True)
class MachineList:
    entries: list[Entry]
    columns: dict[str, str]  # the heading that each of an entry's fields was read from
    unread: list[str]  # the other headings
    passed_over: list[str]  # totals and remarks


def read(path: Path, name: str) -> MachineList:
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(
            _("%(name)s: a list of machines has at most %(limit)d MB; save that sheet alone")
            % {"name": name, "limit": MAX_BYTES // 2**20}
        )
    rows = _workbook(path, name) if zipfile.is_zipfile(path) else _delimited(path, name)
    try:
        return _listed(rows)
    except BadRow as bad:
        raise Refusal(f"{name}: {_('row %d') % bad.row}: {bad}") from None
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None


def _workbook(path: Path, name: str) -> Rows:
    """The sheet with the most of the known headings."""
    try:
        sheets = list_sheets.sheets(path)
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None
    merits = {title: len(_header(rows)[1]) for title, rows in sheets.items()}
    best = [title for title, merit in merits.items() if merit and merit == max(merits.values())]
    if len(best) > 1:
        raise Refusal(
            _("%(name)s: the sheets %(one)s and %(other)s both list machines; save each alone")
            % {"name": name, "one": shown(best[0]), "other": shown(best[1])}
        )
    return sheets[best[0]] if best else []


def _delimited(path: Path, name: str) -> Rows:
    """A list may hold no number to know its separator by, so the headings decide."""

    def merit(separator: str) -> int:
        with opened(path, name, separator) as source:
            return len(_header(source.head)[1])

    with opened(path, name, max(SEPARATORS, key=merit)) as source:
        # From the head's last row on, which a quoted line end may have cut short.
        blocks = source.blocks(len(source.head) - 1, Hints()) if source.head else []
        rest = (zip(*(as_text(c).to_pylist() for c in b.columns), strict=True) for b in blocks)
        return source.head[:-1] + [[text.strip() for text in row] for row in chain(*rest)]


def _header(rows: Rows) -> tuple[int, dict[str, int]]:
    """The row of headings, and the column of each field that it names."""
    found = enumerate(map(_places, rows[:TITLE_ROWS]))
    return max(found, key=lambda row: len(row[1]), default=(0, {}))


def _places(row: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    headings = {place: re.sub(r"[(\[].*", "", text) for place, text in enumerate(row) if text}
    for field, said in SAID.items():
        fitting = [place for place, text in headings.items() if says(text, said, BESIDE)]
        if fitting:  # of "Asset ID" and "Asset name", the name
            places[field] = min(fitting, key=lambda place: _remoteness(headings[place], field))
            del headings[places[field]]
    return places if "name" in places else {}


def _remoteness(heading: str, field: str) -> tuple[bool, bool]:
    return field not in words(heading), bool(vocabulary.NUMBERING & set(words(heading)))


def _listed(rows: Rows) -> MachineList:
    first, places = _header(rows)
    if not places:
        raise Refusal(_("it needs a row of column names, such as name,type,area,criticality"))
    headings, titles = rows[first], {tuple(filter(None, row)) for row in rows[: first + 1]}
    body = {
        number: row
        for number, row in enumerate(rows[first + 1 :], first + 2)
        if any(row) and tuple(filter(None, row)) not in titles  # repeated on each printed page
    }
    remarks = [body.pop(number) for number in list(_remarks(body))]
    if len(body) > MAX_MACHINES:
        raise Refusal(_("it lists more than %d machines; split it") % MAX_MACHINES)
    if not body:
        raise Refusal(_("it lists no machines below its column names"))

    entries: dict[str, Entry] = {}
    for entry in _entries(body, places, len(headings)):
        earlier = entries.setdefault(canonical(entry.name), entry)
        if _facts(earlier) != _facts(entry):
            cause = _("%(name)s is in row %(row)d too, with other values; keep one")
            raise BadRow(entry.row, cause % {"name": shown(entry.name), "row": earlier.row})
    return MachineList(
        list(entries.values()),
        {field: headings[places[field]] for field in sorted(places, key=places.__getitem__)},
        [text for place, text in enumerate(headings) if text and place not in places.values()],
        [" ".join(filter(None, row)) for row in remarks],
    )


def _remarks(body: dict[int, list[str]]) -> Iterator[int]:
    """Totals, ruled lines, and lone cells set apart below rows that all have several."""
    filled = {number: list(filter(None, row)) for number, row in body.items()}
    lone = {number for number, cells in filled.items() if len(cells) == 1}
    last = max(filled.keys() - lone, default=0)
    footer = lone if last and min(lone, default=0) > last + 1 else set()
    for number, cells in filled.items():
        if number in footer or TOTAL.fullmatch(cells[0]) or all(map(RULE.fullmatch, cells)):
            yield number


def _entries(body: dict[int, list[str]], places: dict[str, int], width: int) -> Iterator[Entry]:
    criticalities = _criticalities(body, places.get("criticality"))
    for number, row in body.items():
        if any(row[width:]):
            raise BadRow(number, _("it has more cells than there are column names; correct it"))
        try:
            texts = {f: _text(cell(row, p)) for f, p in places.items() if f != "criticality"}
        except Refusal as refusal:
            raise BadRow(number, str(refusal)) from None
        if not texts["name"]:
            raise BadRow(number, _("this machine has no name; give it one, or remove the row"))
        yield Entry(number, **texts, criticality=criticalities.get(number))


def _text(text: str) -> str:
    """A workbook's 1.5 comes as 1.5e0."""
    return names.tidy(re.sub(r"^(\d+\.\d+)e0$", r"\1", text))


def _criticalities(body: dict[int, list[str]], place: int | None) -> dict[int, float]:
    if place is None:
        return {}
    texts = {number: cell(row, place) for number, row in body.items()}
    given = {number: text for number, text in texts.items() if text.lower() not in NOT_GIVEN}
    for number, text in given.items():
        if not is_number(text) or not text[-1].isdigit():
            cause = _("%s is no criticality; give a number such as 1 or 2.5, or nothing")
            raise BadRow(number, cause % shown(text))
    try:
        values = Numbers().read(pa.array(given.values(), pa.string())).values
    except BadRow as bad:
        raise BadRow(list(given)[bad.row], str(bad)) from None
    return dict(zip(given, map(float, values), strict=True))


def _facts(entry: Entry) -> tuple[str, str, float | None]:
    return canonical(entry.type), canonical(entry.area), entry.criticality
