"""The sleep-time update."""

from datetime import datetime
from itertools import islice

from memreel.events.envelope import Draft
from memreel.events.sleep import MemoriesReviewed
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.view import View
from memreel.settings import Settings


def plan(view: View, settings: Settings, models: Models, now: datetime) -> Step | None:
    if not (waiting := tuple(islice(view.state.reviews["conflicts"], 64))):
        return None
    reviewed = MemoriesReviewed(stage="conflicts", memory_ids=waiting)
    return Step("conflicts", lambda: [Draft(reviewed, now)])
