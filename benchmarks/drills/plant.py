"""The simulated machines: some run throughout, and each drill has an area whose fans break."""

import time

from benchmarks.drills.rigs import Rig
from tests import readings, sounds
from tests.live.installation import until

FANS, PUMPS = ["fan-1", "fan-2", "fan-3"], ["pump-1", "pump-2"]
HISTORY_S = 2300


def breaking(area: str) -> list[str]:
    return [f"{area}-fan-{number}" for number in (1, 2, 3)]


def set_up(rig: Rig, drills: int) -> list[str]:
    """Bring every machine to a live baseline. Gives the areas."""
    areas = [f"hall-{number + 1}" for number in range(drills)]
    fans = dict.fromkeys(FANS, "") | {fan: area for area in areas for fan in breaking(area)}
    for name, area in (fans | dict.fromkeys(PUMPS, "")).items():
        rig.api.post("machines/", json={"name": name, "area": area}).raise_for_status()
    for fan in fans:
        sounds.write(rig.harken.folder / "examples" / fan / "normal", sounds.healthy, range(12))
    rig.harken.run("import", "examples")
    rig.call(_add_recipients, areas, rig.receiver.url)

    readings.Clock.set()
    history = readings.records(readings.pump(int(time.time()) - HISTORY_S, HISTORY_S))
    for pump in PUMPS:
        rig.api.post("readings/", json={"machine": pump, "rows": history}).raise_for_status()
    until(lambda: all(each["state"] != "learning" for each in rig.listed("machines/")), 900)
    until(lambda: not rig.harken.ask("select 1 from plant_job where task like 'score.%'"), 900)
    return areas


def _add_recipients(areas: list[str], url: str) -> None:
    """One for each area, so that no one's messages are folded into a summary."""
    from detection.notifications import recipients

    for area in areas:
        choices = {"areas": [area], "lowest_priority": 1, "data_problems": False}
        recipients.save(by=None, name=area, url=url, **choices)
