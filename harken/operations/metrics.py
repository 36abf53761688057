"""Prometheus's figures. They are read from the database, so every web server gives the same."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from django.db.models import Count
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from detection.models import Alarm, Feed
from harken import __version__
from harken.operations import queues, usage
from plant import disk, timings
from plant.models import Housekeeping, Retention, Timing

HISTOGRAMS = {
    "request": ("Time to answer a request.", ["part", "status"]),
    "verdict": ("Time from the arrival of live data to its verdict.", ["kind"]),
}


@dataclass(frozen=True)
class Plant(Collector):
    named: bool  # whether the reader may know the machines' names

    def collect(self) -> Iterator[Metric]:
        yield (release := Gauge("harken_info", "The release.", labels=["version"]))
        release.add_metric([__version__], 1)
        yield from _queues()
        yield from _latencies()
        yield _last_data(self.named)
        yield _alarms()
        yield from _disk()


def _queues() -> list[Metric]:
    jobs = Gauge("harken_queue_jobs", "Jobs that are owed.", labels=["queue", "state"])
    age = Gauge("harken_queue_age_seconds", "How long the oldest job has waited.", labels=["queue"])
    alive = Gauge("harken_workers", "Workers that take the queue.", labels=["queue"])
    for queue in queues.survey():
        for state in ("waiting", "backlog", "running", "failed"):
            jobs.add_metric([queue.name, state], getattr(queue, state))
        age.add_metric([queue.name], queue.waited_s)
        alive.add_metric([queue.name], queue.workers)
    return [jobs, age, alive]


def _latencies() -> Iterator[Metric]:
    timings.share()
    bounds = [*map(floatToGoString, timings.BOUNDS_S), "+Inf"]
    series = defaultdict(list)
    for bar in Timing.objects.order_by("label"):
        series[bar.name, bar.label].append(bar)
    for name, (says, labels) in HISTOGRAMS.items():
        histogram = Histogram(f"harken_{name}_seconds", says, labels=labels)
        for label, bars in ((key[1], bars) for key, bars in series.items() if key[0] == name):
            counts = {bar.bucket: bar.count for bar in bars}
            so_far = accumulate(counts.get(place, 0) for place in range(len(bounds)))
            total_s = sum(bar.total_s for bar in bars)
            histogram.add_metric(label.split(), list(zip(bounds, so_far, strict=True)), total_s)
        yield histogram


def _last_data(named: bool) -> Metric:
    labels = ["machine_id", "kind", "machine"][: 2 + named]
    gauge = Gauge("harken_last_data_timestamp_seconds", "A machine's newest data.", labels=labels)
    feeds = Feed.objects.filter(machine__retired_at=None).exclude(latest_at=None)
    for *values, at in feeds.values_list("machine", "kind", "machine__name", "latest_at"):
        assert at
        gauge.add_metric([str(value) for value in values[: len(labels)]], at.timestamp())
    return gauge


def _alarms() -> Metric:
    gauge = Gauge("harken_open_alarms", "Alarms that are active.", labels=["type", "priority"])
    active = Alarm.objects.active().order_by().values_list("data_problem", "priority")
    counts = {(of_data, rank): count for of_data, rank, count in active.annotate(Count("id"))}
    for of_data, type in ((False, "fault"), (True, "data_problem")):
        for rank in Alarm.Priority:
            gauge.add_metric([type, rank.name.lower()], counts.get((of_data, rank), 0))
    return gauge


def _disk() -> Iterator[Metric]:
    space = disk.tightest(Retention.get())
    yield Gauge("harken_disk_bytes", "The size of this host's fullest disk.", space.total)
    yield Gauge("harken_disk_free_bytes", "What is free on it.", space.free)
    yield Gauge("harken_disk_reserve_bytes", "Below this, data is removed early.", space.reserve)
    stored = Gauge("harken_stored_bytes", "What Harken holds.", labels=["kind"])
    for kind, size in usage.by_kind(Housekeeping.get()).items():
        stored.add_metric([kind], size)
    yield stored
