"""memreel and its peers, behind one small interface. None of them calls an LLM."""

from benchmarks.peers.bm25 import Bm25
from benchmarks.peers.hindsight import open_hindsight
from benchmarks.peers.mem0 import open_mem0, require_mem0
from benchmarks.peers.ours import open_memreel, without_llm
from benchmarks.peers.system import System

__all__ = [
    "Bm25",
    "System",
    "open_hindsight",
    "open_mem0",
    "open_memreel",
    "require_mem0",
    "without_llm",
]
