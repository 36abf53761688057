"""The live view: what was last seen on each topic, mapped or not."""

from dataclasses import dataclass
from typing import Any

from connectors.models import Arriving
from plant import events

MOST_TOPICS = 10_000
OTHERS = "#"  # no topic is named so: it counts the messages of those beyond the limit
LONGEST_TEXT = 200
TOPICS_A_SECOND = 1000  # that are saved, so a large plant's view is renewed less often
MIN_WAIT_S = 2.0


@dataclass(slots=True)
class Seen:
    count: int = 0
    at_s: float = 0.0
    content: Any = ""  # the start of the last message
    retained: bool = False
    goes_to: str = ""  # in words
    bad: int = 0
    trouble: str = ""
    trouble_at_s: float = 0.0

    @property
    def troubled(self) -> bool:
        """Whether its last message was bad."""
        return self.trouble_at_s == self.at_s

    def blame(self, trouble: str) -> None:
        self.bad, self.trouble, self.trouble_at_s = self.bad + 1, trouble, self.at_s


def load() -> dict[str, Seen]:
    saved = Arriving.objects.values_list("topics", flat=True).first() or {}
    return {topic: Seen(*fields) for topic, fields in saved.items()}


class View:
    def __init__(self) -> None:
        self.topics, self.saved_s, self.changed = load(), 0.0, False

    def see(self, topic: str, content: bytes | str, retained: bool, at_s: float) -> Seen:
        if (seen := self.topics.get(topic)) is None:
            topic = topic if len(self.topics) < MOST_TOPICS else OTHERS
            seen = self.topics.setdefault(topic, Seen())
        seen.count += 1
        seen.at_s, seen.content, seen.retained = at_s, content[:LONGEST_TEXT], retained
        self.changed = True
        return seen

    def save(self, now_s: float) -> None:
        wait_s = max(MIN_WAIT_S, len(self.topics) / TOPICS_A_SECOND)
        if not self.changed or abs(now_s - self.saved_s) < wait_s:
            return
        if len(self.topics) >= MOST_TOPICS:  # the longest silent make room
            for topic in sorted(self.topics, key=lambda t: self.topics[t].at_s)[
                : MOST_TOPICS // 10
            ]:
                del self.topics[topic]
        for seen in self.topics.values():
            seen.content = _text(seen.content)
        rows = {t: [getattr(seen, n) for n in Seen.__slots__] for t, seen in self.topics.items()}
        if not Arriving.objects.update(topics=rows):
            Arriving.objects.create(topics=rows)
        events.publish(events.Topic.CONNECTION, 0)
        self.saved_s, self.changed = now_s, False


def _text(content: bytes | str) -> str:
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else "·" for c in " ".join(text.split()))
