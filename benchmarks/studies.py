"""Every study, by name. Its module has `run(data)`, which reports through `benchmarks.report`."""

from typing import NamedTuple


class Study(NamedTuple):
    module: str
    takes_downloads: bool = False  # of all of MIMII or DCASE


STUDIES = {
    # The published studies.
    "sound": Study("sound.compared", takes_downloads=True),
    "full_size": Study("sound.full_size", takes_downloads=True),
    "openset": Study("readings.openset"),
    "odds": Study("readings.odds"),
    "pendigits": Study("readings.pendigits"),
    "imbalance": Study("photos.imbalance"),
    # Harken's own.
    "healthy": Study("sound.healthy", takes_downloads=True),
    "labelled": Study("sound.labelled", takes_downloads=True),
    "sharing": Study("sound.sharing"),
    "robustness": Study("sound.robustness"),
    "recordings": Study("sound.recordings"),
    "history": Study("sound.history"),
    "speed": Study("sound.speed"),
    "heatmaps": Study("sound.heatmaps"),
    "skab": Study("readings.skab"),
    "plants": Study("readings.plants"),
    "left_out": Study("readings.left_out"),
    "costs": Study("readings.costs"),
    "hmm_speed": Study("readings.hmm_speed"),
    "photos": Study("photos.accuracy"),
    "photo_speed": Study("photos.speed"),
    "loop": Study("answers.loop"),
    "gate": Study("answers.gate"),
    "teaching": Study("answers.teaching"),
    "steady": Study("answers.steady"),
    "replay": Study("server.replay"),
    "flow": Study("server.flow"),
    "server": Study("server.sound"),
    "feeds": Study("server.feeds"),
    "photo_server": Study("server.photos"),
    "imports": Study("server.imports"),
    "backups": Study("server.backups"),
    "scale": Study("scale"),
    "commands": Study("commands"),
    "crowd": Study("crowd"),
    "edge": Study("edge.agent"),
    "edge_speed": Study("edge.speed"),
    "mqtt": Study("edge.mqtt"),
    "cuda": Study("cuda"),
}
