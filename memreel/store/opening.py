"""What callers need to know before they open a store. It is quick to import."""

IDLE_SLEEP_S = 300
"""For a program in which nobody calls `sleep`, unless the settings say when."""


def is_served(location: object) -> bool:
    """Whether it is the address of `memreel serve`, and not the store itself."""
    return str(location).startswith(("http://", "https://"))
