"""What the disk holds, and how long it will last."""

from django.utils.translation import gettext as _

from plant import disk
from plant.models import Housekeeping

DAY_S = 86_400
LEAST_WATCHED_S = 6 * 3600  # one import would pass for a trend in less


def by_kind(state: Housekeeping) -> dict[str, int]:
    """In bytes. Files are counted once a day, as there may be millions."""
    return {"database": disk.database_bytes(), **state.sizes}


def names() -> dict[str, str]:
    return {
        "database": _("Database"),
        "captures": _("Clips and photos"),
        "readings": _("Readings"),
        "models": _("Models"),
        "cache": _("Caches"),
    }


def growth(state: Housekeeping) -> float | None:
    """In bytes a day, over the last week; None until it has been watched for long enough."""
    if not state.used or (watched_s := state.used[-1][0] - state.used[0][0]) < LEAST_WATCHED_S:
        return None
    return (state.used[-1][1] - state.used[0][1]) * DAY_S / watched_s


def days_left(state: Housekeeping, space: disk.Space) -> int | None:
    """Until only the reserve is free, if it is filling at all."""
    daily = growth(state)
    return int(max(space.free - space.reserve, 0) / daily) if daily and daily > 0 else None
