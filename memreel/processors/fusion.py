"""Fusion."""

from datetime import datetime
from itertools import islice

from memreel.events.envelope import Draft
from memreel.events.sleep import MemoriesReviewed
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.view import View
from memreel.settings import Settings


def plan(view: View, settings: Settings, models: Models, now: datetime) -> Step | None:
    if not (ids := tuple(islice(view.state.reviews["fusion"], 256))):
        return None
    return Step("fusion", lambda: [Draft(MemoriesReviewed(stage="fusion", memory_ids=ids), now)])
