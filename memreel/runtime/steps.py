"""One user's next step: plan under the lock, call models outside it, commit if it still holds."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from threading import Event

from memreel.diagnostics import logger, whereabouts
from memreel.errors import MemreelError, ModelFailed, ModelUnavailable, StorageError
from memreel.events.base import Usage, utc_now
from memreel.events.envelope import Draft
from memreel.events.operation import RequestFinished, StepFailed
from memreel.log.protocol import Commit, Lease
from memreel.models import Models
from memreel.models.endpoint import only_while
from memreel.processors import pipeline
from memreel.processors.step import Step
from memreel.projections.stream import Stream
from memreel.runtime.streams import Streams
from memreel.settings import Settings

ATTEMPTS = 3


class GaveUp(Exception):
    """A step cannot be done for now. Its inputs are kept, and the log says why."""


@dataclass
class Steps:
    streams: Streams
    settings: Settings
    models: Models
    stopping: Event
    runs: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def take_next(self, user_id: str, lease: Lease) -> bool:
        """False when the user has nothing to do."""
        with self.streams.hold(user_id) as stream:
            try:
                models = self.models.matching([stream.state.vectors])
                planned = pipeline.plan(stream, self.settings, models)
                if isinstance(planned, list):
                    self._commit(stream, lease, planned)
                    return bool(planned)
                pipeline.require_same_embedder(stream.state, self.settings)
            except StorageError:
                raise
            except Exception as error:
                self._commit(stream, lease, _failed(stream, "plan", 1, error, final=True))
                raise GaveUp from error
            epoch = stream.ledger.epoch
        self._run(user_id, lease, planned, epoch, models)
        return True

    def _run(self, user_id: str, lease: Lease, step: Step, epoch: int, models: Models) -> None:
        def holds() -> bool:
            """Asked before each request to an LLM, which must not be sent what was just erased."""
            with self.streams.hold(user_id) as stream:
                return _still_holds(step, stream, epoch)

        runs = [step.run] * ATTEMPTS + ([step.fallback] if step.fallback else [])
        for attempt, run in enumerate(runs, 1):
            started = time.perf_counter()
            try:
                with only_while(holds, self.stopping):
                    drafts = run()
                vectors = [v for draft in drafts if (v := getattr(draft.data, "vector", None))]
                revision = models.embedder.revision if vectors else ""
                with self.streams.hold(user_id) as stream:
                    pipeline.require_comparable(stream.state, revision, vectors)
                    if _still_holds(step, stream, epoch):
                        self._commit(stream, lease, drafts)
                return
            except StorageError:
                raise
            except Exception as error:
                final = attempt == len(runs) or isinstance(error, ModelUnavailable)
                with self.streams.hold(user_id) as stream:
                    self._commit(stream, lease, _failed(stream, step.name, attempt, error, final))
                if final:
                    raise GaveUp from error
            finally:
                self.runs[step.name] += 1
                self.seconds[step.name] += time.perf_counter() - started
            delay_s = self.settings.worker.retry_delay_s * 2 ** (attempt - 1)
            if self.stopping.wait(delay_s if attempt < ATTEMPTS else 0) or not holds():
                return

    def _commit(self, stream: Stream, lease: Lease, drafts: list[Draft]) -> None:
        if not drafts:
            return
        now = utc_now()
        if not isinstance(drafts[0].data, StepFailed | RequestFinished):
            drafts = pipeline.settings_news(stream, self.settings, now) + drafts
        lease.commit(Commit(records := stream.seal(drafts, now)))
        stream.advance(records)


def _still_holds(step: Step, stream: Stream, epoch: int) -> bool:
    """A recall meanwhile does not count as a change: a busy user would never finish a sleep."""
    if stream.ledger.epoch != epoch:
        return False
    now = [stream.state.memories[memory.id] for memory in step.memories]
    return all(
        (a.status, a.text_seq, a.pinned, a.apart) == (b.status, b.text_seq, b.pinned, b.apart)
        for a, b in zip(step.memories, now, strict=True)
    )


def _failed(stream: Stream, step: str, attempt: int, error: Exception, final: bool) -> list[Draft]:
    """The failure and, if it is final, the end of every request that waits on the step."""
    # Another library's message might quote a user, so only its type is kept.
    reason = str(error) if isinstance(error, MemreelError) else f"unexpected {type(error).__name__}"
    usage = Usage()
    if isinstance(error, ModelFailed) and error.prompt_tokens + error.completion_tokens:
        usage = Usage(**vars(error))
    logger.info("step failed", user_id=stream.user_id, step=step, attempt=attempt, reason=reason)
    if not isinstance(error, MemreelError):
        logger.error("step crashed", step=step, where=whereabouts(error))
    ended = [RequestFinished(command=command, error=reason) for command in stream.ledger.requests]
    failure = StepFailed(step=step, attempt=attempt, reason=reason, usage=usage)
    return [Draft(data, utc_now()) for data in (failure, *(ended if final else ()))]
