"""What a plant says that mistakes cost on one machine. The unit is one false alarm."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND
from ml_core.language import gettext as _

USUAL_MISS = 10.0


@dataclass(frozen=True)
class Costs:
    miss: float = USUAL_MISS  # of a fault that has no cost of its own
    by_fault: Mapping[str, float] = field(default_factory=dict)
    limit: float = 1.0  # times the baseline's own; lower is more sensitive

    def __post_init__(self) -> None:
        if not all(0 < cost < math.inf for cost in (self.miss, *self.by_fault.values())):
            raise Refusal(_("The cost of a miss must be a number above zero."))

    def of(self, name: str) -> float:
        """The cost of missing a class. What has no name could be the worst of them."""
        return self.highest if name == BACKGROUND else self.by_fault.get(name, self.miss)

    def of_worst(self, names: Iterable[str]) -> float:
        return max(map(self.of, names))

    @property
    def highest(self) -> float:
        return max([self.miss, *self.by_fault.values()])
