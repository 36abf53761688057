"""The channels met so far in one table: their names, their units and the kind of their cells."""

import re
from dataclasses import dataclass, field

import numpy as np

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import MAX_CHANNELS, MAX_NAME, MAX_UNIT, vocabulary
from ml_core.tables.blocks import shown, too_wide
from ml_core.tables.numbers import Parsed

KEPT_WORDS = 30
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass
class Channel:
    name: str
    unit: str = ""
    measured: bool = False  # it has held a number
    analogue: bool = False  # other than 0 and 1
    switched: bool = False  # ON or OFF has been read as a number
    words: list[str] = field(default_factory=list)  # the first that stood in place of numbers

    @property
    def is_text(self) -> bool:
        """A dead sensor, all blank or "Bad", is still a channel."""
        return not self.measured and not all(
            vocabulary.NOTHING.match(word) or vocabulary.BAD.match(word) for word in self.words
        )

    def take(self, values: np.ndarray, switches: np.ndarray | None) -> np.ndarray:
        """ON and OFF are 1 and 0, but among temperatures OFF says that the sensor is."""
        if not self.analogue:
            self.analogue = bool(((values != 0) & (values != 1) & ~np.isnan(values)).any())
            if switches is not None and not self.analogue:
                self.switched |= not np.isnan(switches).all()
                values = np.where(np.isnan(values), switches, values)
            self.measured |= not np.isnan(values).all()
        if self.analogue and self.switched:
            raise Refusal(
                _("%s starts as ON or OFF and goes on in numbers; leave those first cells blank")
                % shown(self.name)
            )
        return values

    def read(self, parsed: Parsed) -> np.ndarray:
        """All of a column."""
        self.meet(parsed.words)
        for unit in dict.fromkeys(() if parsed.units is None else parsed.units):
            self.measure_in(unit)
        return self.take(parsed.values, parsed.switches)

    def meet(self, words: list[str]) -> None:
        self.words = list(dict.fromkeys(self.words + words))[:KEPT_WORDS]

    def measure_in(self, unit: str) -> None:
        if unit and self.unit and _spelled(unit) != _spelled(self.unit):
            raise Refusal(
                _("%(name)s is given both in %(one)s and in %(other)s; export it in one unit")
                % {"name": shown(self.name), "one": shown(self.unit), "other": shown(unit)}
            )
        self.unit = self.unit or unit[:MAX_UNIT]


def _spelled(unit: str) -> str:
    """Letter case matters only between milli and mega."""
    return canonical(re.sub("^M", "mega", unit[:MAX_UNIT]))


def check(channels: list[Channel]) -> None:
    if len(channels) > MAX_CHANNELS:
        raise too_wide()
    seen = set()
    for channel in channels:
        if len(channel.name) > MAX_NAME or CONTROL.search(channel.name):
            raise Refusal(
                _(
                    "the name %(name)s must be plain text of up to %(limit)d characters;"
                    " rename it, or save the file as UTF-8"
                )
                % {"name": shown(channel.name), "limit": MAX_NAME}
            )
        if canonical(channel.name) in seen:
            raise Refusal(
                _("two columns are named %(name)s; rename one") % {"name": shown(channel.name)}
            )
        seen.add(canonical(channel.name))
