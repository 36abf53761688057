"""A bare number, or JSON, as values with or without a time. No database here."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

from connectors.samples import Values, labelled, reading
from ml_core.errors import Refusal
from ml_core.tables import MAX_CHANNELS, vocabulary
from ml_core.tables.blocks import shown
from ml_core.tables.times import EPOCH_S

MAX_BYTES = 2**20
MAX_DEPTH = 8
LONGEST_NAME = 1000
TIME_KEYS = frozenset({"time", "timestamp", "ts"})

Record = tuple[float | None, Values]  # a number with no name of its own is under "" or " [UNIT]"


def read(payload: bytes) -> list[Record]:
    if not payload:  # it only clears what the broker had retained
        return []
    with suppress(ValueError):
        return [(None, {"": reading(float(payload))})]
    try:
        text = payload.decode("utf-8-sig").strip()
        if not text.startswith(("{", "[")):
            return [(None, {"": reading(text.strip('"'))})]
        found = json.loads(text)
    except ValueError:
        raise Refusal(_("It is neither a number nor JSON.")) from None
    except RecursionError:
        raise _too_deep() from None
    records = [_record(each) for each in (found if isinstance(found, list) else [found])]
    if len(records) > 1 and any(time_s is None for time_s, _values in records):
        raise Refusal(_("Each object in a list needs its own time."))
    return records


def check_name(name: str) -> None:
    if len(name) > LONGEST_NAME:
        raise Refusal(_("%s: a field's name is too long.") % shown(name))


def _record(found: Any) -> Record:
    if not isinstance(found, dict):
        raise Refusal(_("A list must hold objects, each with a time and readings."))
    times = [found.pop(key) for key in list(found) if key.lower() in TIME_KEYS]
    values: Values = {}
    _gather(found, "", values, MAX_DEPTH)
    if not values:
        raise Refusal(_("It holds no number."))
    if len(values) > MAX_CHANNELS:
        raise Refusal(_("It has more than %d fields, which is the limit.") % MAX_CHANNELS)
    return _time_s(times[0]) if times else None, values


def _gather(found: dict[str, Any], path: str, values: Values, depth: int) -> None:
    if not depth:
        raise _too_deep()
    if "value" in found and not isinstance(found["value"], dict):  # the rest describes it
        unit, quality = found.get("unit"), found.get("quality", True)
        bad = quality is False or (isinstance(quality, str) and vocabulary.BAD.match(quality))
        with suppress(ValueError):
            label = labelled(path, unit if isinstance(unit, str) else "")
            values[label] = None if bad else reading(found["value"])
        return
    for key, given in found.items():
        check_name(name := f"{path}/{key}" if path else key)
        if isinstance(given, dict):
            _gather(given, name, values, depth - 1)
            continue
        try:
            values[name] = reading(given)
        except ValueError:  # texts and lists are left out
            continue


def _time_s(given: object) -> float:
    with suppress(ValueError, TypeError, OverflowError):
        count = float(given)  # type: ignore[arg-type]
        for per_second in (1, 1e3, 1e6, 1e9):
            if EPOCH_S[0] <= count / per_second < EPOCH_S[1]:
                return count / per_second
    with suppress(ValueError, TypeError, OverflowError):
        moment = datetime.fromisoformat(given)  # type: ignore[arg-type]
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise Refusal(
        _("%(value)s is not a time; give one like 2026-01-31T13:45:00Z") % {"value": shown(given)}
    )


def _too_deep() -> Refusal:
    return Refusal(_("It is nested more than %d deep, which is the limit.") % MAX_DEPTH)
