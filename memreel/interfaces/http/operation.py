"""For whoever runs the server: probes, status and metrics."""

import asyncio

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from memreel.audit.overview import Health
from memreel.errors import MemreelError
from memreel.interfaces.http.access import Overseer
from memreel.interfaces.http.metrics import exposition
from memreel.interfaces.http.problems import Problem
from memreel.interfaces.http.responses import Alive
from memreel.interfaces.http.service import Shared, Store, guarded_router
from memreel.store.memory import Memory

READY_TIMEOUT_S = 2.0

probes = APIRouter(tags=["operation"])
router = guarded_router(tags=["operation"])


@probes.get("/health")
async def health() -> Alive:
    """The process is answering."""
    return Alive()


@probes.get("/ready", responses={503: {"model": Problem}})
async def ready(service: Shared) -> Alive:
    """The log answers and the embedding model has loaded, so `add` and `search` will be quick."""
    # One probe at a time: a first download can outlast hundreds of these requests.
    if service.probe is None or service.probe.done():
        service.probe = asyncio.ensure_future(asyncio.to_thread(_obstacle, service.memory.sync))
    try:
        obstacle = await asyncio.wait_for(asyncio.shield(service.probe), READY_TIMEOUT_S)
    except TimeoutError:
        obstacle = "the embedding model is loading, or the log is slow to answer"
    if obstacle:
        raise HTTPException(503, f"not ready: {obstacle}")
    return Alive()


def _obstacle(memory: Memory) -> str | None:
    """Anybody may ask, so the answer is the kind of error and not its message."""
    try:
        memory.lag()
        memory._node.models.embedder.embed_query("ready")
    except MemreelError as error:
        return type(error).__name__
    return None


@router.get("/v1/status")
async def status(_: Overseer, memory: Store) -> Health:
    """Lag, pending work and failures."""
    return await memory.status()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(_: Overseer, service: Shared) -> Response:
    """The status, and this server's traffic, for Prometheus."""
    body = exposition(await service.memory.status(), service.traffic)
    return Response(body, media_type=CONTENT_TYPE_LATEST)
