import time

from django.db import OperationalError

from detection.notifications import outbox
from plant import workers


def test_a_message_sent_as_the_database_goes_away_is_not_sent_again(
    add, trouble, tick, web, monkeypatch
):
    def note_sent(*outcome, for_real=outbox.note_sent):
        if failures:
            raise failures.pop()
        for_real(*outcome)

    failures = [OperationalError(), OperationalError()]
    monkeypatch.setattr(outbox, "note_sent", note_sent)
    monkeypatch.setattr(workers, "OUTAGE_PAUSE_S", 0)
    add(), trouble(clear=False)
    tick(), tick(minutes=5)
    assert (len(web.got), failures) == (1, [])


def test_just_after_an_outage_no_recipient_is_taken_from_its_sender(
    add, trouble, tick, web, monkeypatch
):
    add(), trouble(clear=False)
    for ago_s, sent in [(1, 0), (60, 1)]:
        monkeypatch.setattr(workers, "cut_off_at", time.monotonic() - ago_s)
        tick()
        assert len(web.got) == sent
