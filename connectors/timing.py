"""Times for messages that carry none. No database here.

One is dated by its arrival, unless it comes in a burst that was held up on the way. A burst is
spread over the silence before it, in order, by the rhythm that its topic had kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from connectors.samples import Sample
from ml_core.tables import MAX_CHANNELS

SETTLE_S = 1.0  # for what belongs with a message to follow it
LATE, FITS = 1.5, 1.25  # usual waits: after which a burst may follow, and that one may be spread to
UNKNOWN_CROWD_S = 0.1
LONGEST_BURST_S = 30  # that is waited for
WORTH_SAYING_S = 2.0  # from its arrival, for a time to count as an estimate
REMEMBERED_WAITS = 20
MOST_STREAMS = 2 * MAX_CHANNELS
INSTANT_S = 2e-6


class Rhythm(NamedTuple):
    last_s: float | None = None
    wait_s: float = 0.0  # the usual one, if `waits` have been seen
    waits: int = 0

    def after(self, time_s: float) -> "Rhythm":
        if self.last_s is None:
            return Rhythm(time_s)
        wait_s, waits = time_s - self.last_s, min(self.waits + 1, REMEMBERED_WAITS)
        if self.waits:  # an outage says nothing of the rhythm
            wait_s = min(wait_s, max(3 * self.wait_s, SETTLE_S))
        return Rhythm(time_s, self.wait_s + (wait_s - self.wait_s) / waits, waits)


@dataclass
class Clock:
    rhythms: dict[str, Rhythm]
    estimates: list[float] = field(default_factory=list)

    def stamp(self, samples: Iterable[Sample], now_s: float) -> bool:
        """Give times to those that have settled. It is False while a burst is still coming."""
        streams = defaultdict(list)
        for sample in samples:
            if sample.at_s is None and not sample.standing:
                streams[sample.stream].append(sample)
        done = [self._stamp(stream, pending, now_s) for stream, pending in streams.items()]
        for stream in list(self.rhythms)[:-MOST_STREAMS]:
            del self.rhythms[stream]
        return all(done)

    def _stamp(self, stream: str, pending: Sequence[Sample], now_s: float) -> bool:
        rhythm, place, settled_s = self.rhythms.pop(stream, Rhythm()), 0, now_s - SETTLE_S
        while place < len(pending) and pending[place].arrived_s <= settled_s:
            run = _run(pending, place, rhythm)
            first, last = run[0], run[-1]
            if len(run) == 1 and not first.queued_since_s:
                first.at_s = first.arrived_s
                if 0 <= (rhythm.last_s or 0) - first.at_s < SETTLE_S:  # two in one tick
                    first.at_s = (rhythm.last_s or 0) + INSTANT_S
                rhythm = rhythm.after(first.at_s)
            elif last.arrived_s > settled_s and first.arrived_s > now_s - LONGEST_BURST_S:
                break
            else:
                for sample, time_s in zip(run, _spread(run, rhythm), strict=True):
                    sample.at_s = time_s
                    if sample.arrived_s - time_s > WORTH_SAYING_S:
                        self.estimates.append(time_s)
                rhythm = rhythm._replace(last_s=last.arrived_s)
            place += len(run)
        self.rhythms[stream] = rhythm
        return place == len(pending) or pending[place].arrived_s > settled_s


def _run(pending: Sequence[Sample], place: int, rhythm: Rhythm) -> Sequence[Sample]:
    """The burst that begins there, or else that sample alone."""
    first, end = pending[place], place + 1
    silence_s = first.arrived_s - (rhythm.last_s or first.arrived_s)
    # Changes come in flurries of their own accord, so only a known outage explains theirs.
    late = rhythm.waits and not first.tags and silence_s > max(LATE * rhythm.wait_s, SETTLE_S)
    if late or first.queued_since_s:
        regular = rhythm.waits and not first.tags
        crowd_s = min(rhythm.wait_s / 2, SETTLE_S) if regular else UNKNOWN_CROWD_S
        while end < len(pending) and (
            pending[end].queued_since_s
            or pending[end].arrived_s - pending[end - 1].arrived_s < crowd_s
        ):
            end += 1
    return pending[place:end]


def _spread(run: Sequence[Sample], rhythm: Rhythm) -> list[float]:
    first, count, end_s = run[0], len(run), run[-1].arrived_s
    start_s = rhythm.last_s or first.queued_since_s or first.arrived_s
    outage_s = max(start_s, (first.queued_since_s or 0) - rhythm.wait_s)
    if first.tags or not rhythm.waits:
        start_s = max(start_s, first.queued_since_s or 0)
    elif end_s - start_s > FITS * rhythm.wait_s * count:
        # Too few to fill the silence. A full Mosquitto keeps the oldest; a sender, the newest.
        length_s = rhythm.wait_s * count
        start_s = outage_s if first.queued_since_s else end_s - length_s
        end_s = min(start_s + length_s, end_s)
    step_s = max((end_s - start_s) / count, INSTANT_S)
    return [end_s - step_s * left for left in reversed(range(count))]
