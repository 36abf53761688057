import pytest

from detection.models.notifications import Site
from detection.notifications import site
from ml_core.errors import Refusal
from plant import workers
from plant.models import AuditEntry


def test_the_heartbeat_goes_each_minute_while_every_worker_is_alive(db, web, later):
    site.set_heartbeat(f"{web.url}/s3cret", by=None)
    workers.beat(workers.QUEUES[1:])
    assert site.claim_beat() == ""
    workers.beat(workers.QUEUES)
    site.beat(site.claim_beat())
    assert web.paths == ["/hook/s3cret"]
    assert Site.get().heartbeat_at
    assert site.claim_beat() == ""
    later(minutes=1)
    assert site.claim_beat() == ""  # the workers have been silent for that minute
    workers.beat(workers.QUEUES)
    web.status = 404
    site.beat(site.claim_beat())
    assert Site.get().heartbeat_error == "There is nothing at that URL. (HTTP 404)"
    assert "s3cret" not in str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize(
    "address",
    [
        "",
        "harken",
        "ftp://harken",
        "http://",
        "http://[",
        "http://a:b",
        "http://me:pw@a",
        "http://a b",
    ],
)
def test_only_a_web_address_is_taken(db, address):
    with pytest.raises(Refusal):
        site.set_address(address, by=None)
