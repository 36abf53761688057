"""The outbox: retries, leases, floods and slow recipients."""

import threading

from django.utils import timezone

from detection.models.notifications import Notification
from detection.notifications import coverage, delivery, news, outbox, recipients, services, tasks
from explain.models import Explanation
from plant import audit
from plant.models import Action
from tests import endpoints


def states():
    return list(Notification.objects.order_by("id").values_list("state", flat=True))


def test_retries_back_off_and_end_in_one_delivery(add, trouble, tick, web):
    add()
    alarm, web.status, waits_s = trouble(clear=False), 503, []
    tick()
    for _ in range(7):
        waits_s.append((Notification.objects.get().due_at - timezone.now()).total_seconds())
        tried = len(web.paths)
        tick(seconds=waits_s[-1] - 8)
        assert len(web.paths) == tried
        tick()
    assert [round(wait_s, -1) for wait_s in waits_s] == [10, 20, 40, 80, 160, 300, 300]
    assert coverage.warning() == "Notifications are not reaching Shift."
    web.status = 200
    tick(minutes=5), tick(minutes=5)
    assert len(web.got) == 1
    assert coverage.warning() == ""
    assert audit.history_of(alarm).get(action=Action.NOTIFIED).detail == "Shift"


def test_it_gives_up_after_a_day_and_can_be_sent_again(add, trouble, tick, web):
    recipient, web.status = add(), 401
    trouble(clear=False), tick(), tick(hours=23)
    assert states() == ["waiting"]
    tick(hours=1)
    assert outbox.given_up().get().error == "It refused the password or token. (HTTP 401)"
    web.status = 200
    tick(hours=1)
    assert not web.got
    assert recipients.send_again(recipient, by=None) == 1
    tick()
    assert states() == ["sent"]


def test_a_message_that_is_always_refused_holds_up_no_other(add, trouble, tick, web):
    add()
    web.refuses = "odd-1"
    trouble("odd-1"), trouble("pump-2"), tick(), tick(seconds=10)
    assert states() == ["waiting", "sent"]


def test_one_worker_holds_a_recipient_until_its_lease_lapses(add, trouble, later, web):
    add()
    news.announce(trouble().id), later(seconds=5)
    [stalled] = outbox.claim()
    assert outbox.claim() == []
    later(seconds=61)
    [taken_over] = outbox.claim()
    delivery.take_turn(stalled)
    assert not web.got
    assert outbox.claim() == []  # nor has it ended the other's lease
    delivery.take_turn(taken_over)
    assert len(web.got) == 1


def test_a_flood_is_folded_after_the_first_few(add, trouble, tick, web):
    add()
    for number in range(40):
        trouble(f"pump-{number}", clear=number == 30)
    tick()
    assert [message["event"] for message in web.got] == ["raised"] * 5
    assert "pump-30" in web.got[0]["title"]  # the most urgent
    trouble("late", clear=False), tick(seconds=60), tick(seconds=60)
    [summary] = web.got[5:]
    assert summary["title"] == "Summary: 36 more alerts, 0 of high priority"
    assert summary["message"].endswith("And 21 more.")
    assert len({each["id"] for message in web.got for each in message["alarms"]}) == 41
    tick(minutes=10), trouble("calm"), tick()
    assert "calm" in web.got[-1]["title"]


def test_it_waits_a_few_seconds_for_the_sentence_and_no_more(add, trouble, later, web):
    def turn():
        for recipient in outbox.claim():
            delivery.take_turn(recipient)
        return [message["alarms"][0]["summary"] for message in web.got]

    add()
    explained, _unexplained = trouble("a"), trouble("b")
    news.catch_up()
    assert turn() == []
    Explanation.objects.create(
        prediction=explained.shown, summary="louder", record={}, healthy_start_s=0, healthy_end_s=1
    )
    assert turn() == ["louder"]
    assert web.got[0]["message"].startswith("Louder\n")
    later(seconds=4)
    assert turn() == ["louder", ""]


def test_recipients_that_hang_hold_up_neither_the_worker_nor_the_others(
    transactional_db, add, trouble, later, web, monkeypatch
):
    # The tests' database is in memory, and takes one thread at a time.
    database, send, take_turn = threading.Lock(), services.send, delivery.take_turn

    def alone(recipient):
        with database:
            take_turn(recipient)

    def meanwhile(*args):
        database.release()
        try:
            return send(*args)
        finally:
            database.acquire()

    monkeypatch.setattr(delivery, "take_turn", alone)
    monkeypatch.setattr(services, "send", meanwhile)
    with endpoints.serving() as hung:
        hung.gate.clear()
        for number in range(12):
            add(f"hung {number}", hung.url)
        add("well")
        news.announce(trouble().id), later(seconds=5)
        with database:
            tasks.deliver.run()
        assert web.arrived.wait(15)
        assert not hung.got
        hung.gate.set()
        for thread in threading.enumerate():
            if thread.name == outbox.DELIVER:
                thread.join()
    assert states() == ["sent"] * 13


def test_old_rows_go_unless_their_alarm_is_still_active(add, trouble, tick, later):
    add()
    active, ended = trouble("a", clear=False), trouble("b", clear=False)
    tick()
    ended.ended_at = timezone.now()
    ended.save()
    later(days=91), outbox.prune()
    assert Notification.objects.get().alarm == active
