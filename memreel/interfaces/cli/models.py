"""`memreel models`."""

from typing import Annotated, Literal

import typer

from memreel.interfaces.cli.common import Json, say, say_json

Action = Annotated[
    Literal["list", "fetch", "check"],
    typer.Argument(help="fetch downloads what is missing. check only runs what is here."),
]


def models(action: Action = "list", as_json: Json = False) -> None:
    """List, fetch or check the models that the settings need. A failure exits with 1."""
    from memreel.models import Models, inventory
    from memreel.reading.reader import reader_for
    from memreel.settings import Settings

    handles, stock = Models(settings := Settings.load()), []
    for need in inventory.needs(settings, handles):
        one = need.listed() if action == "list" else need.tried(download=action == "fetch")
        stock.append(one)
        if not as_json:
            say(f"{one.state:8} {one.size_bytes / 1e6:5.0f} MB  {one.model}, for {one.purpose}")
            if one.fault:
                say(f"memreel: {one.fault}", err=True)
    if action == "fetch" and stock[0].state == "works":  # or the first flush would fit the heads
        reader_for(handles.embedder, len(handles.embedder.embed_query("size")))
    if as_json:
        say_json(stock)
    if action != "list" and any(one.state != "works" for one in stock):
        raise typer.Exit(1)
