"""FadeMem's conflict resolution, as LightMem's sleep-time update: only the later may win.

`pairs` finds what a new memory is compared with, and `endings` how likely each is to be an update.
`verdicts` judges them, or `asking` has an LLM judge the doubtful ones. `decisions` turns the
verdicts into events. A memory is reviewed once, so a sleep's cost follows what is new.
"""

from datetime import datetime
from functools import partial
from itertools import islice

from memreel.events.base import Usage
from memreel.events.envelope import Draft
from memreel.events.sleep import MemoriesReviewed
from memreel.models import Models
from memreel.models.protocols import Llm
from memreel.processors.conflicts import asking, verdicts
from memreel.processors.conflicts.decisions import Decisions
from memreel.processors.conflicts.endings import endings_in
from memreel.processors.conflicts.pairs import pairs_around
from memreel.processors.conflicts.repeats import repeats
from memreel.processors.step import Step
from memreel.projections.view import View
from memreel.settings import Settings

SEEDS_PER_STEP = 64


def plan(view: View, settings: Settings, models: Models, now: datetime) -> Step | None:
    state, s = view.state, settings.conflicts
    if not (waiting := tuple(islice(state.reviews["conflicts"], SEEDS_PER_STEP))):
        return None

    def reviewed(usage: Usage) -> Draft:
        return Draft(MemoriesReviewed(stage="conflicts", memory_ids=waiting, usage=usage), now)

    if not s.enabled:
        return Step("conflicts", lambda: [reviewed(Usage())])

    seeds = [state.memories[key] for key in waiting]
    live = [seed for seed in seeds if seed.status not in ("merged", "forgotten")]
    pairs = pairs_around(live, view, s.candidate_similarity)
    # A memory that is still to be reviewed will meet these in its own step.
    pairs = [p for p in pairs if all(m.awaits != "conflicts" or m.id in waiting for m in p[:2])]
    decisions = partial(Decisions, state.user_id, state.memories, settings, models, now)
    if groups := repeats(pairs):
        # Repeats go first and alone, so that what they say is judged once.
        sources = tuple(memory for group in groups for memory in group)
        return Step("conflicts", lambda: decisions().on_repeats(groups), memories=sources)

    def run(llm: Llm | None) -> list[Draft]:
        found = endings_in(pairs, models, s)
        asked = asking.worth_asking(pairs, found, s) if llm else []
        answers, usage = asking.ask(asked, llm, s) if llm and asked else ([], Usage())
        settled = {(pair.older.id, pair.newer.id) for pair in asked}
        rest = [pair for pair in pairs if (pair.older.id, pair.newer.id) not in settled]
        judged = [*answers, *verdicts.judge(rest, found, models, s)]
        return [reviewed(usage), *decisions().on_verdicts(judged)]

    read = {m.id: m for m in (*seeds, *(m for pair in pairs for m in pair[:2]))}
    fallback = partial(run, None) if models.llm else None
    return Step("conflicts", partial(run, models.llm), fallback, tuple(read.values()))
