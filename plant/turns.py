"""For the rare changes that touch any machine's records, such as new costs."""

from plant import machines
from plant.models import Machine


def with_the_whole_plant() -> None:
    """Take turns with all else until the transaction ends. It comes before any other lock."""
    machines.lock_all(Machine.objects.values_list("id", flat=True))
