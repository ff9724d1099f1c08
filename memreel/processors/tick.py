"""The last stage of sleep: time passes."""

from datetime import datetime

from memreel.events.envelope import Draft
from memreel.events.sleep import DecayTicked
from memreel.projections.view import View
from memreel.settings import Settings


def plan(view: View, settings: Settings, now: datetime) -> list[Draft]:
    clock = view.state.clock
    return [] if clock and clock >= now else [Draft(DecayTicked(), now)]
