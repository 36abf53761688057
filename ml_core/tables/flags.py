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
from ml_core.tables.vocabulary import subject, words

OPC_CODES = {*range(0, 33, 4), *range(64, 89, 4), 192, 216}
OPC_GOOD = range(128, 256)  # 192, and 128 on some controllers
OPC_UA_TROUBLE = 2**30  # the codes from here on are uncertain or bad
USUAL = 0.75


@dataclass
class Flags:
    """Reads one column, block after block."""

    name: str
    whole_column: Callable[[], Iterable[pa.Array]]  # asked only if a block's codes do not tell
    strict: bool  # whether a word that is neither good nor bad condemns a reading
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
            bad |= np.array([vocabulary.SWITCH.get(text.lower()) == 0 for text in texts], bool)
        if said & vocabulary.QUALITY and self.strict:
            known = [
                vocabulary.GOOD.match(text) or vocabulary.NOTHING.match(text) or code is not None
                for text, code in zip(texts, codes, strict=True)
            ]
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
    return bool(named) and column.is_whole


def is_silent(column: Column) -> bool:
    """Whether its first cells leave open if it holds flags or readings."""
    return is_flag(column) and set(column.sample) <= {"0"}


def judged_by(flags: list[Column], values: list[Column]) -> dict[int, Column]:
    """In a wide table, a flag judges the channel that it names or follows, or else them all."""
    by_name = {subject(column.name): column for column in values}
    bare = [flag for flag in flags if all(map(str.isdigit, subject(flag.name)))]  # as in Sts_01
    judged: dict[int, Column] = {}
    for flag in flags:
        about = subject(flag.name)
        if not _is_about_readings(flag, bool(about) and about in by_name):
            continue
        if about and about in by_name:
            judged[by_name[about].place] = flag
        elif flag in bare:
            for column in values:
                if column.place == flag.place - 1 or (len(bare) == 1 and not about):
                    judged.setdefault(column.place, flag)
    return judged


def _is_about_readings(flag: Column, names_channel: bool) -> bool:
    """A pump's status or a product's quality is a reading itself."""
    said, codes = set(words(flag.name)), set(map(_code, flag.sample)) - {None}
    quality = bool(said & vocabulary.QUALITY - {"q"})  # Q is more often a flow
    if said & vocabulary.VALIDITY:
        return codes <= {-1, 0, 1, 2}
    if codes:
        classic = 192 in codes and codes <= OPC_CODES
        modern = any(abs(code or 0) >= OPC_UA_TROUBLE for code in codes)
        return classic or modern or (quality and names_channel and codes <= {0, 1})
    if flag.sample and all(text.lower() in vocabulary.SWITCH for text in flag.sample):
        return quality
    known = (vocabulary.GOOD.match(text) or vocabulary.BAD.match(text) for text in flag.sample)
    return not flag.sample or any(known) or (quality and names_channel)
