"""Prometheus metrics. No label holds a user's id or words."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, SummaryMetricFamily

from memreel.audit.overview import Health

_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Traffic:
    """The requests that one app has answered."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._requests = Counter(
            "memreel_http_requests",
            "Requests answered.",
            ["route", "status"],
            registry=self.registry,
        )
        self._seconds = Histogram(
            "memreel_http_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_BUCKETS_S,
            registry=self.registry,
        )

    def note(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)


def exposition(health: Health, traffic: Traffic) -> bytes:
    return generate_latest(_Store(health)) + generate_latest(traffic.registry)


@dataclass
class _Store:
    health: Health

    def collect(self) -> Iterator[Metric]:
        health = self.health
        for name, meaning, value in (
            ("inbox_lag", "Records waiting in the inbox.", health.lag),
            ("held_records", "Records set aside because a stream is damaged.", health.held),
            ("pending_turns", "Turns recorded and not yet summarised.", health.pending_turns),
            ("open_requests", "Flushes and sleeps under way.", health.open_requests),
            ("users", "Users in the store.", health.users),
        ):
            yield GaugeMetricFamily(f"memreel_{name}", meaning, value)
        for name, meaning, value in (
            ("events", "Events in the log.", health.events),
            ("rejected_inputs", "Inbox records that were refused.", health.rejected_inputs),
            ("failed_steps", "Model calls that failed.", health.failed_steps),
            ("llm_calls", "Calls to the LLM.", health.usage.calls),
        ):
            yield CounterMetricFamily(f"memreel_{name}", meaning, value)

        tokens = CounterMetricFamily("memreel_llm_tokens", "LLM tokens used.", labels=["kind"])
        tokens.add_metric(["prompt"], health.usage.prompt_tokens)
        tokens.add_metric(["completion"], health.usage.completion_tokens)
        yield tokens

        stages = SummaryMetricFamily(
            "memreel_stage_seconds", "Time in each stage, in this process.", labels=["stage"]
        )
        for stage, runs in health.step_runs.items():
            stages.add_metric([stage], runs, health.step_seconds.get(stage, 0.0))
        yield stages
