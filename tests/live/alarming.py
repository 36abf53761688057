"""Simulated machines of each kind, brought from nothing to an explained alarm."""

import time

from tests import photos, readings, sounds
from tests.live.installation import send, until


def by_sound(harken, api, names, healthy=sounds.healthy, faulty=sounds.faulty):
    for name in names:
        sounds.write(harken.folder / "sound" / name / "normal", healthy, range(10))
    _learn(harken, api, names, "sound")
    for name in names:
        for seed in range(100, 104):
            send(api, name, faulty(seed))
    return explained(api, names)


def by_photos(harken, api, names):
    for name in names:
        photos.write(harken.folder / "photo" / name / "normal", photos.good, range(10))
    _learn(harken, api, names, "photo")
    for name in names:
        sent = [send(api, name, photos.stained(seed)) for seed in range(50, 53)]
        until(lambda last=sent[-1]: api.get(f"captures/{last}/").json()["verdict"])
    return explained(api, names)


def by_readings(harken, api, names, renamed=lambda channel: channel):
    def post(name, table):
        rows = [{renamed(k): v for k, v in row.items()} for row in readings.records(table)]
        api.post("readings/", json={"machine": name, "rows": rows}).raise_for_status()

    start_s = int(time.time()) - 2400
    for name in names:
        api.post("machines/", json={"name": name}).raise_for_status()
        post(name, readings.pump(start_s, 2300))
    _watched(api, names)
    for name in names:
        post(name, readings.pump(start_s + 2300, 90, fault="imbalance"))
    return explained(api, names)


def explained(api, names):
    """The id of each machine's latest alarm."""

    def latest(name):
        alarms = api.get("alarms/", params={"machine": name}).json()["results"]
        return alarms and alarms[0]["explanation"] and alarms[0]["id"]

    return [until(lambda name=name: latest(name), seconds=300) for name in names]


def _learn(harken, api, names, folder):
    harken.run("import", harken.folder / folder)
    _watched(api, names)


def _watched(api, names):
    def ready():
        machines = api.get("machines/").json()["results"]
        return set(names) <= {m["name"] for m in machines if m["state"] != "learning"}

    until(ready, seconds=300)
