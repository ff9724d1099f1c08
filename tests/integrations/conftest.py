from tests.web.conftest import listen

__all__ = ["listen"]
