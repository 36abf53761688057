from detection import alarms
from detection.models import Feed
from feedback.reports import handover
from feedback.reports.scope import HOUR, Period, Scope
from plant import repairs
from plant.models import Machine
from tests import histories
from tests.histories import ago


def read(area=""):
    scope = Scope(Period.last(8 * HOUR), area)
    return {s.key: list(s.lines()) for s in handover.standing(scope) + handover.happened(scope)}


def names(lines):
    return [line.machine.name for line in lines]


def test_all_that_is_not_over_is_handed_over_however_old(people):
    by, old = people["operator"], ago(days=9)
    histories.alarm("over", old)
    histories.alarm("unseen", old, wait_s=None, priority=1)
    histories.alarm("confirmed", old, confirmed=True)
    histories.alarm("deaf", old, ended_at=None, data_problem=True, problem="no clips")
    alarms.assign(histories.alarm("high", old, ended_at=None, priority=3), by=by, to=by)
    alarms.shelve(histories.alarm("shelved", old, ended_at=None), by=by, reason="Parts.", hours=3)
    histories.override(histories.alarm("overridden", old), by, "pending")

    found = read()
    assert [(line.machine.name, line.state, line.who) for line in found["open"]] == [
        ("high", "", by),
        ("confirmed", "Confirmed, Back to normal", None),
        ("unseen", "Not acknowledged, Back to normal", None),
    ]
    [shelved], [deaf], [override] = found["shelved"], found["data"], found["overrides"]
    assert (shelved.detail, round((shelved.until - ago()) / HOUR)) == ("Parts.", 3)
    assert (deaf.what, override.what, override.detail) == ("no clips", "Sensor problem", "Wet.")
    assert not found["raised"]


def test_maintenance_is_listed_until_its_end(machine, people):
    for reason, start_h in (("past", 5), ("now", 1), ("next", -30)):
        times = {"start": ago(hours=start_h), "end": ago(hours=start_h - 2)}
        machine.maintenance.create(reason=reason, by=people["operator"], **times)
    found = [(line.what, line.state) for line in read()["maintenance"]]
    assert found == [("now", "Under way"), ("next", "Planned")]


def test_a_machine_is_not_watched_while_it_learns_or_its_feed_is_silent(watched):
    Machine.objects.create(name="new")
    Machine.objects.create(name="retired", retired_at=ago())
    assert names(read()["unwatched"]) == ["new"]
    Feed.objects.update_or_create(machine=watched, defaults={"overdue_at": ago(minutes=1)})
    assert names(read()["unwatched"]) == ["fan-1", "new"]


def test_what_happened_is_of_the_period_and_the_area(people):
    by = people["operator"]
    for name, area in (("here", "North"), ("there", "South")):
        old = histories.alarm(name, ago(hours=9), area=area)
        histories.alarm(name, ago(hours=7), closed_at=ago(hours=9))
        alarms.close(old, by=by, note="Rebalanced.", cause="fault", found=["imbalance"])
        old.comments.create(author=by, text="It rattled.")
        for hours in (1, 9):
            repairs.log(old.machine, by=by, note="New belt.", at=ago(hours=hours))
    found = read("North")
    assert [names(found[key]) for key in ("raised", "closed", "repairs", "comments")] == 4 * [
        ["here"]
    ]
    assert (found["closed"][0].what, found["closed"][0].detail) == ("imbalance", "Rebalanced.")
