"""Whether answers pay: a harmless hum, and bursts of hiss, added to real clips."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks import report, scratch
from benchmarks.sound import changes, clips
from ml_core.examples import Example

if TYPE_CHECKING:
    from benchmarks.answers.floor import Floor

HUMS = {
    "120 Hz and 5 harmonics, 6 dB above the machine": (120, 6, 6),
    "860 Hz and 2 harmonics, as loud as it": (860, 0, 3),
    "2,600 Hz, 10 dB below it": (2600, -10, 1),
}
HISSES_DB = (6, 12)
EPISODES, EPISODE_CLIPS, LASTING_CLIPS = 5, 3, 12
MOST_TRIES = 10  # for five episodes that raise an alarm


@dataclass(frozen=True)
class Subject:
    name: str
    baseline: list[Example]
    taught: list[Example]  # healthy clips, under the episodes that people answer
    tested: list[Example]  # healthy clips that no version learns from
    faulty: list[Example]


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        hums, hisses = scratch.call(Path(folder), "benchmarks.answers.loop:replay", data)
    rows = [
        [
            name,
            count["machines"],
            f"{count['before']} to {count['after']} of {count['healthy']}",
            f"{100 * (1 - count['after'] / max(count['before'], 1)):.0f}%",
            f"{count['alarms before']} to {count['alarms after']}",
            f"{count['lost']} of {count['caught']}",
        ]
        for name, count in hums.items()
    ]
    header = ["hum", "machines", "healthy clips flagged", "fall", "machines in alarm"]
    report.table("A new normal", [*header, "faults lost"], rows)
    header = ["machines", "burst pages, before", "burst pages, after", "lasting hiss pages"]
    rows = [
        [name, *(count[each] for each in header), f"{count['lost']} of {count['caught']}"]
        for name, count in hisses.items()
    ]
    report.table("A disturbance", ["hiss", *header, "faults taken for it"], rows)


def replay(data: Path) -> tuple[dict[str, Counter[str]], dict[str, Counter[str]]]:
    from benchmarks.answers.floor import Floor

    floor, subjects = Floor(), list(_subjects(data))
    hums = {
        name: _hum(floor, subjects, changes.hum(*hum), f"hum {hum[0]}")
        for name, hum in HUMS.items()
    }
    return hums, {
        f"{db} dB above the machine": _hiss(floor, subjects, changes.hiss(db), f"hiss {db}")
        for db in HISSES_DB
    }


def _subjects(data: Path) -> Iterator[Subject]:
    """MIMII has too few healthy clips to spare any, so its episodes reuse the baseline's."""
    kept, held, faulty = clips.slider(data)
    yield Subject("slider", kept[:30], kept[30:], held, faulty)
    kept, held = next(clips.mimii_folds(data))
    for name in sorted({example.machine for example in kept}):
        own, others = ([e for e in side if e.machine == name] for side in (kept, held))
        healthy = clips.healthy(own)
        yield Subject(name, healthy, healthy, clips.healthy(others), clips.faulty(own + others))


def _hum(floor: "Floor", subjects: list[Subject], hum: changes.Change, tag: str) -> Counter[str]:
    count: Counter[str] = Counter()

    def listen(name: str, subject: Subject, when: str) -> None:
        heard, alarm = floor.episode(name, subject.tested, hum)
        count.update({when: sum(p.flagged for p in heard), f"alarms {when}": bool(alarm)})

    taught = _taught(floor, subjects, hum, tag, "new_normal")
    for name, (subject, _caught) in taught.items():
        listen(name, subject, "before")
    floor.retrain("sound", *taught)
    for name, (subject, caught) in taught.items():
        listen(name, subject, "after")
        lost = sum(not p.flagged for p in floor.episode(name, caught, hum)[0]) if caught else 0
        count.update(machines=1, healthy=len(subject.tested), caught=len(caught), lost=lost)
    return count


def _hiss(floor: "Floor", subjects: list[Subject], hiss: changes.Change, tag: str) -> Counter[str]:
    count: Counter[str] = Counter()

    def pages(name: str, subject: Subject, length: int) -> bool:
        return bool(floor.episode(name, islice(cycle(subject.tested), length), hiss)[1])

    taught = _taught(floor, subjects, hiss, tag, "disturbance")
    for name, (subject, _caught) in taught.items():
        count["burst pages, before"] += pages(name, subject, EPISODE_CLIPS)
    floor.retrain("sound", *taught)
    for name, (subject, caught) in taught.items():
        count["burst pages, after"] += pages(name, subject, EPISODE_CLIPS)
        floor.episode(name, islice(cycle(subject.baseline), LASTING_CLIPS), None)  # it is over
        count["lasting hiss pages"] += pages(name, subject, LASTING_CLIPS)
        heard = floor.episode(name, caught, None)[0] if caught else []
        lost = sum(not p.flagged or p.disturbance for p in heard)
        count.update(machines=1, caught=len(caught), lost=lost)
    return count


def _taught(
    floor: "Floor", subjects: list[Subject], change: changes.Change, tag: str, cause: str
) -> dict[str, tuple[Subject, list[Example]]]:
    """The machines on which five alarms were overridden, each with the faults that it caught."""
    taught = {}
    for subject in subjects:
        name = f"{tag}/{subject.name}"
        floor.bring(subject.baseline, name)
        heard, _alarm = floor.episode(name, subject.faulty, None)
        caught = [example for example, p in zip(subject.faulty, heard, strict=True) if p.flagged]
        source, answered = cycle(subject.taught), 0
        for _try in range(MOST_TRIES):
            if answered < EPISODES:
                _heard, alarm = floor.episode(name, islice(source, EPISODE_CLIPS), change, cause)
                answered += bool(alarm)
        if answered == EPISODES:
            taught[name] = subject, caught
    return taught
