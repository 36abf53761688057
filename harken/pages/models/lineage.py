"""What a version learned from."""

from typing import Any

from feedback.models import TrainingRun


def of_run(run: TrainingRun) -> dict[str, Any]:
    return {"learned": run.learned.tally(), "held_out_count": run.held_out.count()}
