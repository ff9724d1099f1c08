"""Running ONNX models so that several can share a few cores."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def session(model: str | bytes, *, threads: int) -> Any:
    """An ONNX Runtime session on the CPU. With 0 threads it takes one for each core."""
    import onnxruntime

    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
        onnxruntime.disable_telemetry_events()  # it may have been imported before that was set
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Several models take turns on the same cores: one that waits must not spin on them.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def on_all_cores(run: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Short texts go faster with a core each than with all cores on each matrix in turn."""
    if len(items) < 2:
        return [run(item) for item in items]
    with ThreadPoolExecutor(min(CORES, len(items)), "memreel-model") as pool:
        return list(pool.map(run, items))


def has_gpu() -> bool:
    """Whether torch can use CUDA. Without a driver, that is known without importing torch."""
    if not (shutil.which("nvidia-smi") and find_spec("torch") and find_spec("transformers")):
        return False
    import torch

    return bool(torch.cuda.is_available())
