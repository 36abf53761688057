"""Which columns of a log give an event's times, machine, code and description."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import vocabulary
from ml_core.tables.blocks import shown
from ml_core.tables.columns import Column, counts_time, is_day, is_time_of_day
from ml_core.tables.vocabulary import says, words

TIMES, TEXTS = ("start", "end"), ("machine", "code", "description")
ROLES = TIMES + TEXTS


@dataclass(frozen=True)
class Roles:
    """Each is by the name that a person would choose it by."""

    times: dict[str, list[Column]]  # one column, or a date and a time of day
    texts: dict[str, list[Column]]
    chosen: dict[str, str]  # for each of ROLES; empty where the log has none

    def __getitem__(self, role: str) -> list[Column]:
        return self.offered(role).get(self.chosen[role], [])

    def offered(self, role: str) -> dict[str, list[Column]]:
        return self.times if role in TIMES else self.texts


def find(columns: list[Column], given: Mapping[str, str]) -> Roles:
    """What is given stands, and the columns' names decide the rest."""
    times = {group[-1].name: group for group in _times(columns)}
    if not times:
        raise Refusal(_("it has no column of dates; export the times like 2026-01-31 13:45:00"))
    timed = {column.place for group in times.values() for column in group}
    texts = {column.name: [column] for column in columns if column.place not in timed}
    roles = Roles(times, texts, {})
    for role, name in given.items():
        offered = {canonical(known): known for known in roles.offered(role)}
        if (name or role == "start") and canonical(name) not in offered:
            raise Refusal(
                _("it has no such column as %(name)s; choose one of %(names)s")
                % {"name": shown(name), "names": ", ".join(map(shown, [*offered.values()][:12]))}
            )
        roles.chosen[role] = offered.get(canonical(name), "")
    for role in ROLES:
        free = [name for name in roles.offered(role) if name not in roles.chosen.values()]
        roles.chosen.setdefault(role, next(iter(_likely(role, free, roles)), ""))
    if not roles.chosen["start"]:
        raise Refusal(_("its one column of times must be the start"))
    return replace(roles, chosen={role: roles.chosen[role] for role in ROLES})


def _likely(role: str, names: list[str], roles: Roles) -> list[str]:
    """The names that may be meant, the likeliest first."""

    def having(said: frozenset[str]) -> list[str]:
        return [name for name in names if said & set(words(name))]

    def only(said: frozenset[str]) -> list[str]:
        return [name for name in names if says(name, said, vocabulary.FILLER | {"num", "tag"})]

    match role:
        case "start":
            ends = having(vocabulary.END)
            return sorted(having(vocabulary.START) + names, key=ends.__contains__)
        case "end":
            return having(vocabulary.END) or (names if not roles.texts else [])
        case "machine":
            return only(vocabulary.MACHINE) + only(vocabulary.PLACE)
        case "code":
            named = having(vocabulary.CODE) + only(vocabulary.TROUBLE) + having(vocabulary.TROUBLE)
            alone = names if len(names) == 1 and not having(vocabulary.ASIDE) else []
            return named + having(vocabulary.DESCRIPTION) + alone
    return having(vocabulary.DESCRIPTION) + having(vocabulary.TROUBLE) + having(vocabulary.ASIDE)


def _times(columns: list[Column]) -> list[list[Column]]:
    columns = [column for column in columns if not vocabulary.DURATION & set(words(column.name))]
    clocks = [column for column in columns if is_time_of_day(_as_time(column))]
    dated = [
        column
        for column in columns
        if column not in clocks
        and (column.kind in ("moment", "date") or counts_time(_as_time(column)))
    ]
    days = [column for column in dated if is_day(column)]
    if len(days) == len(clocks):
        pairs = [[day, clock] for day, clock in zip(days, clocks, strict=True)]
    else:  # as in date, from, to
        pairs = [
            [max(days, key=lambda day: (day.place < clock.place, day.place)), clock]
            for clock in clocks
            if days
        ]
    alone = [[column] for column in dated if all(column is not day for day, _clock in pairs)]
    return sorted(pairs + alone, key=lambda group: group[-1].place)


def _as_time(column: Column) -> Column:
    """Numbers pass for times only under a name that says so, as a log's `start` and `end` do."""
    bounds = vocabulary.START | vocabulary.END
    timed = says(column.name, bounds, vocabulary.TIME | vocabulary.ABOUT_TIME | {"at"})
    return replace(column, name="time") if timed else column
