"""LoCoMo, LongMemEval, PrefEval and Memora, read into one shape.

`load` takes each as it is published, or JSON Lines that already hold one `Conversation` each:

LoCoMo       the file `locomo10.json`
LongMemEval  the file `longmemeval_s.json`
PrefEval     the folder `benchmark_dataset`
Memora       the folder of a period, such as `data/weekly`, or of one person in it
"""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import ijson
from pydantic import ValidationError

from benchmarks.datasets import locomo, longmemeval, memora, prefeval
from benchmarks.datasets.shape import (
    Conversation,
    Question,
    Row,
    Statement,
    Turn,
    Withdrawn,
    import_into,
)
from memreel.errors import InvalidInput, explain

__all__ = ["Conversation", "Question", "Statement", "Turn", "Withdrawn", "import_into", "load"]

SETS = "LoCoMo, LongMemEval, PrefEval or Memora"


def load(path: str | Path, first: int | None = None) -> list[Conversation]:
    """The conversations that have a question, or the `first` of them."""
    read = _folder if Path(path).is_dir() else _file
    try:
        chats = list(islice((chat for chat in read(Path(path)) if chat.questions), first))
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
    except ValidationError as error:
        raise InvalidInput(f"{path} is not {SETS}: {explain(error)}") from None
    except (ijson.JSONError, LookupError, TypeError, ValueError) as error:
        raise InvalidInput(f"{path} is not {SETS}, as published or as JSON Lines") from error
    if not chats:
        raise InvalidInput(f"{path} holds no question with evidence")
    return chats


def _folder(folder: Path) -> Iterator[Conversation]:
    if (folder / prefeval.OUTRIGHT).is_dir():
        return prefeval.conversations(folder)
    if people := [*folder.glob(memora.QUESTIONS), *folder.glob(f"*/{memora.QUESTIONS}")]:
        return map(memora.conversation, sorted(people))
    raise InvalidInput(
        f"{folder} is neither PrefEval's benchmark_dataset nor a period of Memora, like data/weekly"
    )


def _file(path: Path) -> Iterator[Conversation]:
    # Streamed, because LongMemEval is hundreds of megabytes and a run often wants a few rows.
    with path.open("rb") as file:
        file.seek(len(BOM_UTF8) if file.peek().startswith(BOM_UTF8) else 0)
        prefix = "item" if file.peek().lstrip().startswith(b"[") else ""
        rows = ijson.items(file, prefix, multiple_values=True, use_float=True)
        yield from map(_conversation, rows)


def _conversation(row: Row) -> Conversation:
    match row:
        case {"conversation": _, "qa": _}:
            return locomo.conversation(row)
        case {"haystack_sessions": _}:
            return longmemeval.conversation(row)
        case {"preference": _} | {"session_type": _}:
            raise InvalidInput("PrefEval and Memora are read from their folders, not from one file")
    return Conversation.model_validate(row)
