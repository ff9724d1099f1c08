"""Users' SQL. Even a read-only DuckDB file lets a query at other files, so it runs on a copy."""

import threading
from collections.abc import Sequence
from typing import Any

import duckdb

from memreel.errors import InvalidInput
from memreel.projections.batch import Batch
from memreel.projections.tables import NAMES, Tables
from memreel.runtime.node import Node, listing

MAX_SQL_CHARACTERS = 100_000
MAX_ROWS = 100_000
TIMEOUT_S = 30.0

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "2GB",
    "temp_directory": "",  # or rows would spill into files that no erasure knows of
}
_SEAL = "set timezone = 'UTC'; set enable_external_access = false; set lock_configuration = true"


def select(node: Node, query: str, user_id: str | None) -> list[dict[str, Any]]:
    with duckdb.connect(":memory:", config=_CONFIG) as sandbox:
        _require_one_select(query)
        node.settle(user_id)
        user_ids = [user_id] if user_id else node.rights.streams
        for one in user_ids or ():
            node.log.refresh(one)
        if not user_ids:
            node.log.refresh()
        _fill(sandbox, node, user_ids)
        sandbox.execute(_SEAL)
        timer = threading.Timer(TIMEOUT_S, sandbox.interrupt)
        timer.start()
        try:
            rows = sandbox.execute(query).fetchmany(MAX_ROWS + 1)
        except duckdb.InterruptException:
            raise InvalidInput(f"the query ran past the limit of {TIMEOUT_S:g} s") from None
        except duckdb.CatalogException as error:
            fault = _gist(error).partition(" Did you mean")[0]  # DuckDB suggests its own tables
            raise InvalidInput(f"{fault} ({listing('tables', NAMES)})") from None
        except (duckdb.Error, ValueError, OverflowError) as error:
            raise InvalidInput(_gist(error)) from None
        finally:
            timer.cancel()
        if len(rows) > MAX_ROWS:
            raise InvalidInput(f"the result is over the limit of {MAX_ROWS:,} rows; add a LIMIT")
        names = _distinct([column[0] for column in sandbox.description])
        return [dict(zip(names, row, strict=True)) for row in rows]


def _fill(sandbox: duckdb.DuckDBPyConnection, node: Node, user_ids: list[str] | None) -> None:
    """The tables' file has every scope, so a stream behind a wall is staged from its own fold."""
    walled = [user_id for user_id in user_ids or () if node.rights.readable(user_id)]
    node.catalog.copy_into(sandbox, user_ids and [u for u in user_ids if u not in walled])
    for user_id in walled:
        batch = Batch()
        with node.hold(user_id) as stream:
            if stream.ledger.seq:
                batch.stage(stream, 0)
        Tables(sandbox).commit(batch)


def _require_one_select(query: str) -> None:
    if len(query) > MAX_SQL_CHARACTERS:
        raise InvalidInput(f"the query is over the limit of {MAX_SQL_CHARACTERS:,} characters")
    # Parsing expands IMPORT DATABASE, which reads files, so a sealed connection does it.
    with duckdb.connect(":memory:", config=_CONFIG | {"enable_external_access": False}) as parser:
        try:
            kinds = [statement.type for statement in parser.extract_statements(query)]
        except (duckdb.Error, TypeError, ValueError) as error:
            raise InvalidInput(_gist(error)) from None
    if kinds != [duckdb.StatementType.SELECT]:
        raise InvalidInput("the tables are read-only: the query must be one SELECT")


def _gist(error: Exception) -> str:
    return " ".join(str(error).partition("\n\n")[0].split())


def _distinct(names: Sequence[str]) -> list[str]:
    """A join can give two columns one name, and a dict would lose one of them."""
    distinct: dict[str, None] = {}
    for name in names:
        while name in distinct:
            name += "_"
        distinct[name] = None
    return list(distinct)
