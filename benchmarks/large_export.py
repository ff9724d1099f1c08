"""Read a large ChatGPT export, and compare the peak memory with that of loading it whole.

The export is generated: one line of JSON in a zip, with forks, as ChatGPT sends it. Each reader
runs in a process of its own. No store is involved, so the figures are the importer's alone.
"""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
import uuid
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from memreel.importers import Found, Options, read_turns

WORDS = ["the", "kiln", "glaze", "café", "Tuesday", "because", "of", "a", "🙂", "recipe", '"so"\n']
TEXTS = 500


def conversation(rng: random.Random, texts: list[str], turns: int) -> dict[str, Any]:
    """Every tenth turn has an abandoned sibling."""
    at = 1.7e9 + rng.random() * 3e7
    leaf = "root"
    mapping: dict[str, Any] = {leaf: {"id": leaf, "message": None, "parent": None}}
    for number in range(turns):
        parent = leaf
        for _ in range(2 if number % 10 == 9 else 1):
            leaf = str(uuid.UUID(int=rng.getrandbits(128)))
            message = {
                "id": leaf,
                "author": {"role": ("user", "assistant")[number % 2], "name": None, "metadata": {}},
                "create_time": at + number,
                "content": {"content_type": "text", "parts": [rng.choice(texts)]},
                "status": "finished_successfully",
                "weight": 1.0,
                "metadata": {"model_slug": "sample", "citations": [], "request_id": leaf},
                "recipient": "all",
            }
            mapping[leaf] = {"id": leaf, "message": message, "parent": parent, "children": []}
    return {
        "title": "Sample",
        "create_time": at,
        "mapping": mapping,
        "current_node": leaf,
        "id": leaf,
    }


def write_export(path: Path, size_bytes: int) -> int:
    """Returns how many turns an import should find."""
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(5, 400))) for _ in range(TEXTS)]
    written = expected = 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        while written < size_bytes:
            turns = rng.randint(2, 80)
            lead = ", " if written else "["
            written += file.write((lead + json.dumps(conversation(rng, texts, turns))).encode())
            expected += turns
        file.write(b"]")
    return expected


def stream(path: Path) -> int:
    return sum(isinstance(item, Found) for item in read_turns(path, Options(user_id="ana")))


def load_whole(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return len(json.loads(archive.read("conversations.json")))


def measured(reader: Callable[[Path], int], path: Path) -> tuple[int, dict[str, float]]:
    started = time.process_time()
    count = reader(path)
    unit = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    cpu_s = round(time.process_time() - started, 1)
    return count, {"peak_mb": round(peak_bytes / 1e6), "cpu_s": cpu_s}


def apart(reader: Callable[[Path], int], path: Path) -> tuple[int, dict[str, float]]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(measured, reader, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500, help="unpacked size of the export")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export.zip")
        expected = write_export(path, arguments.megabytes * 1_000_000)
        turns, streamed = apart(stream, path)
        if turns != expected:
            sys.exit(f"found {turns:,} of {expected:,} turns")
        _, whole = apart(load_whole, path)
    result = {"megabytes": arguments.megabytes, "turns": turns}
    print(json.dumps(result | {"memreel": streamed, "json_loads": whole}))


if __name__ == "__main__":
    main()
