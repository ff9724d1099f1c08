"""What the settings of a hosted LLM and of a hosted embedder have in common."""

from typing import Annotated

from pydantic import AfterValidator, SecretStr


def _fits_a_header(key: SecretStr | None) -> SecretStr | None:
    secret = key.get_secret_value().strip() if key else ""
    if not (secret.isascii() and secret.isprintable()):
        raise ValueError("must be one line of ASCII")
    return SecretStr(secret) if secret else None


ApiKey = Annotated[SecretStr | None, AfterValidator(_fits_a_header)]
