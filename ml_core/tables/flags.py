"""Quality flags: which readings their own logger does not vouch for."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import vocabulary
from ml_core.tables.blocks import distinct, shown
from ml_core.tables.columns import Column
from ml_core.tables.numbers import number
from ml_core.tables.vocabulary import words

OPC_CODES = {*range(0, 33, 4), *range(64, 89, 4), 192, 216}
OPC_GOOD = range(128, 256)  # 192, and 128 on some controllers
OPC_UA_TROUBLE = 2**30  # the codes from here on are uncertain or bad
USUAL = 0.75


@dataclass
class Flags:
    """Reads one column, block after block."""

    name: str
    whole_column: Callable[[], Iterable[pa.Array]]  # asked only if a block's codes do not tell
    _good: range | None = None

    def bad(self, cells: pa.Array) -> np.ndarray:
        texts, which = distinct(cells)
        said = set(words(self.name))
        codes = [_code(text) for text in texts]
        if self._good is None and any(code is not None for code in codes):
            self._good = range(1, 2) if said & vocabulary.VALIDITY else self._scheme(cells, said)

        texts = [unicodedata.normalize("NFKC", text) for text in texts]
        bad = np.array([bool(vocabulary.BAD.match(text)) for text in texts], bool)
        # A status such as ALARM speaks of the machine, and those readings matter most.
        if said & vocabulary.QUALITY:
            known = [
                vocabulary.GOOD.match(text) or vocabulary.NOTHING.match(text) or code is not None
                for text, code in zip(texts, codes, strict=True)
            ]
            bad |= np.array([vocabulary.SWITCH.get(text.lower()) == 0 for text in texts], bool)
            strange = ~bad & ~np.array(list(map(bool, known)), bool)
            if strange[which].mean() > USUAL:
                raise self._unclear()
            bad |= strange
        bad |= np.array([code is not None and code not in (self._good or ()) for code in codes])
        return bad[which]

    def _scheme(self, cells: pa.Array, said: set[str]) -> range:
        """The good codes. Loggers disagree on whether 0 is one."""
        counts = _counts([cells])
        if 192 not in counts and max(counts) < OPC_UA_TROUBLE:
            counts = _counts(self.whole_column())
        if max(counts) >= OPC_UA_TROUBLE or min(counts) <= -OPC_UA_TROUBLE:
            return range(OPC_UA_TROUBLE)
        if 192 in counts:
            return OPC_GOOD
        if not said & vocabulary.QUALITY:
            return range(-(2**32), 2**32)
        code, count = counts.most_common(1)[0]
        if count < USUAL * counts.total():
            raise self._unclear()
        return range(code, code + 1)

    def _unclear(self) -> Refusal:
        cause = _(
            "it is not clear which codes in the column %s mark good readings;"
            " write Good and Bad there, or remove the column"
        )
        return Refusal(cause % shown(self.name))


def _code(text: str) -> int | None:
    if text.lower().startswith("0x") and set(text[2:].lower() or "-") <= set("0123456789abcdef"):
        return int(text, 16)
    return int(value) if np.isfinite(value := number(text)) else None


def _counts(column: Iterable[pa.Array]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for cells in column:
        texts, which = distinct(cells)
        for text, count in zip(texts, np.bincount(which), strict=True):
            if (code := _code(text)) is not None:
                counts[code] += int(count)
    return counts


def is_flag(column: Column) -> bool:
    named = set(words(column.name)[-2:]) & (vocabulary.QUALITY | vocabulary.STATUS)
    return bool(named) and not (column.values % 1).any()


def judged_by(flags: list[Column], values: list[Column]) -> dict[int, Column]:
    """In a wide table, a flag judges the channel that it names or follows, or else them all."""
    about = vocabulary.QUALITY | vocabulary.STATUS | {"code"}
    by_name = {tuple(word for word in words(c.name) if word != "value"): c for c in values}
    judged: dict[int, Column] = {}
    for flag in flags:
        subject = tuple(word for word in words(flag.name) if word not in about)
        if not _is_about_readings(flag, bool(subject)):
            continue
        if subject in by_name:
            judged[by_name[subject].place] = flag
        elif not subject:
            several = sum(other.name == flag.name for other in flags) > 1
            for column in values:
                if not several or column.place == flag.place - 1:
                    judged.setdefault(column.place, flag)
    return judged


def _is_about_readings(flag: Column, has_subject: bool) -> bool:
    """A pump's status or a product's quality is a reading itself."""
    said, codes = set(words(flag.name)), set(map(_code, flag.sample)) - {None}
    of_channel = has_subject and bool(said & vocabulary.QUALITY)
    if said & vocabulary.VALIDITY or (of_channel and codes <= OPC_CODES | {1, 2, 3, 100}):
        return True
    if codes:
        classic = 192 in codes and codes <= OPC_CODES
        return classic or any(abs(code or 0) >= OPC_UA_TROUBLE for code in codes)
    if flag.sample and all(text.lower() in vocabulary.SWITCH for text in flag.sample):
        return bool(said & vocabulary.QUALITY)
    return any(vocabulary.GOOD.match(t) or vocabulary.BAD.match(t) for t in flag.sample or [""])
