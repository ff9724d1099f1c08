"""Settings of the Kafka log. None of them is ever written to an event."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from memreel.settings.section import Section

Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]


class Kafka(Section):
    partitions: int = Field(12, ge=1)
    """Of a new store, for good. It is also the most workers that can share the work."""
    replication_factor: int | None = Field(None, ge=1)
    """Of a new store: three, or as many brokers as there are, unless given."""
    erasure_lag_s: float = Field(86_400, ge=1)
    """Of a new store: how long the brokers may keep erased text before they compact it away."""
    cache: Path | None = None
    """Where mirrors and tables are kept: the user's cache folder, unless given."""
    timeout_s: float = Field(15, ge=0.5, le=500)
    """How long to wait for an answer from the brokers."""
    session_timeout_s: float = Field(15, ge=1)
    """How long a worker may be silent before others take its partitions."""
    poll_interval_s: float = Field(300, ge=1)
    """How long a worker's intake may be stuck before others take its partitions."""
    follow: bool = True
    """A search may lack what others recorded in the last 50 ms. If false, each asks the brokers."""
    keep_others_s: float = Field(300, ge=1)
    """How long a server with peers keeps users that another owns, after it last read them."""
    salvage: bool = False
    """Open a store whose partition count was changed, to read it and copy it elsewhere."""

    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """Whether to use TLS, SASL or both."""
    ssl_cafile: Path | None = None
    """The brokers' authority, unless the system trusts it."""
    ssl_certfile: Path | None = None
    """The client's certificate."""
    ssl_keyfile: Path | None = None
    """Its key."""
    ssl_password: SecretStr | None = None
    """The key's password."""
    ssl_check_hostname: bool = True
    """Whether a broker's certificate must bear its name."""
    sasl_mechanism: Mechanism = "PLAIN"
    """`PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512`, `OAUTHBEARER`, or `AWS_MSK_IAM` with botocore."""
    sasl_username: str | None = None
    """Who to log in as."""
    sasl_password: SecretStr | None = None
    """Best given as a variable."""
    sasl_token_file: Path | None = None
    """For `OAUTHBEARER`: a file that something else keeps fresh. It is read at each login."""
    sasl_extensions: dict[str, str] = {}
    """For `OAUTHBEARER`, such as Confluent's `logicalCluster` and `identityPoolId`."""

    @model_validator(mode="after")
    def _secure_as_meant(self) -> Self:
        """Settings that would be ignored must not leave someone believing that they are safe."""
        sasl, tls = "SASL" in self.security_protocol, "SSL" in self.security_protocol
        by_token, by_iam = (self.sasl_mechanism == m for m in ("OAUTHBEARER", "AWS_MSK_IAM"))
        if by_iam and not (sasl and tls):
            raise ValueError("AWS_MSK_IAM needs security_protocol SASL_SSL")
        if (by_token or self.sasl_token_file) and not (by_token and self.sasl_token_file and sasl):
            raise ValueError(
                "OAUTHBEARER, sasl_token_file and a SASL security_protocol go together"
            )
        if sasl and not (by_token or by_iam or (self.sasl_username and self.sasl_password)):
            raise ValueError("SASL needs sasl_username and sasl_password")
        if self.sasl_username and not sasl:
            raise ValueError("sasl_username needs security_protocol SASL_SSL or SASL_PLAINTEXT")
        if (self.ssl_cafile or self.ssl_certfile) and not tls:
            raise ValueError("a certificate needs security_protocol SSL or SASL_SSL")
        return self
