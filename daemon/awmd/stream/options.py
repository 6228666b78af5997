"""Where Kafka is, how to sign in, and what the topics look like."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, SecretStr, field_validator, model_validator

Mechanism = Annotated[
    Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"],
    BeforeValidator(lambda name: name.strip().upper() if isinstance(name, str) else name),
]
# As RFC 7628 spells them. A control character would end the field.
_ExtensionName = Annotated[str, Field(pattern=r"^[A-Za-z]+$")]
_ExtensionValue = Annotated[str, Field(pattern=r"^[ -~]+$")]
Hours = Annotated[float, Field(gt=0, le=1_000_000)]


class KafkaOptions(BaseModel):
    kafka: str | None = Field(
        None, description="Bootstrap servers, as `host:port,host:port`. Unset, `awmd up` runs its own broker."
    )
    topic_prefix: str = Field(
        "awm",
        pattern=r"^[A-Za-z0-9._-]{1,200}$",
        description="What the names of topics and consumer groups begin with, before a dot.",
    )
    topic_partitions: int = Field(
        6, ge=1, description="Partitions of a topic that awmd creates: the most replicas a role can use."
    )
    topic_replication: int | None = Field(
        None, ge=1, description="Copies of a topic that awmd creates. Unset: 3, or every broker if fewer."
    )
    runs_topic_hours: Hours = Field(72, description="How long Kafka keeps runs with whole pages.")
    dead_letters_topic_hours: Hours = Field(72, description="How long Kafka keeps dead letters.")
    awaiting_model_topic_hours: Hours = Field(
        168,
        description="How long Kafka keeps runs for the model. After half of it, their claims decide.",
    )
    judged_topic_hours: Hours = Field(168, description="How long Kafka keeps judged runs.")
    releases_topic_hours: Hours = Field(
        720, description="How long Kafka keeps release events, and the journal."
    )

    kafka_tls: bool | None = Field(
        None,
        description="Connect with TLS. Implied by a CA or certificate file, and unless it is false, by "
        "`PLAIN` or `OAUTHBEARER`.",
    )
    kafka_ca_file: Path | None = Field(None, description="PEM file of authorities. Unset: the system's.")
    kafka_cert_file: Path | None = Field(None, description="PEM file of the client certificate.")
    kafka_key_file: Path | None = Field(None, description="PEM file of its key, unless in the same file.")
    kafka_key_password: SecretStr | None = Field(None, description="The password of that key.")
    kafka_sasl_mechanism: Mechanism | None = Field(
        None, description="`PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` or `OAUTHBEARER`."
    )
    kafka_username: str | None = Field(None, description="The SASL user, or the OAuth client id.")
    kafka_password: SecretStr | None = Field(
        None, description="The SASL password, or the OAuth client secret."
    )
    kafka_oauth_token_url: str | None = Field(
        None, description="OAUTHBEARER: the token endpoint, asked with the client credentials grant."
    )
    kafka_oauth_scope: str | None = Field(None, description="OAUTHBEARER: the scope to ask for.")
    kafka_oauth_token_file: Path | None = Field(
        None, description="OAUTHBEARER: a file that holds the token, read again for each connection."
    )
    kafka_oauth_extensions: dict[_ExtensionName, _ExtensionValue] = Field(
        {}, description='OAUTHBEARER: SASL extensions, as JSON: `{"logicalCluster": "lkc-1"}`.'
    )

    kafka_compression: Literal["zstd", "lz4", "snappy", "gzip", "none"] = Field(
        "zstd", description="How awmd compresses what it writes. It reads them all."
    )
    kafka_send_seconds: float = Field(
        5, gt=0, le=600, description="How long the API waits for a silent Kafka before it answers 503."
    )
    kafka_session_seconds: float = Field(
        15,
        gt=0,
        le=1800,
        description="How long a consumer may be silent before another takes its partitions.",
    )
    kafka_drain_seconds: float = Field(
        10, ge=0, le=1800, description="How long work in hand may finish at a stop or a rebalance."
    )
    kafka_maven_repository: str | None = Field(
        None, description="The Maven repository from which `awmd up` fetches Kafka. Unset: Maven Central."
    )

    @property
    def sends_its_secret(self) -> bool:
        return self.kafka_sasl_mechanism in ("PLAIN", "OAUTHBEARER")

    @property
    def uses_tls(self) -> bool:
        is_wanted = self.sends_its_secret if self.kafka_tls is None else self.kafka_tls
        return bool(is_wanted or self.kafka_ca_file or self.kafka_cert_file)

    @field_validator("kafka")
    @classmethod
    def _tidy_servers(cls, servers: str | None) -> str | None:
        """Kafka's own tools also print servers as `PLAINTEXT://host:port`."""
        listed = [server.rpartition("://")[2] for server in (servers or "").replace(",", " ").split()]
        for server in listed:
            _, colon, port = server.rpartition("]")[2].rpartition(":")
            if colon and not (port.isdecimal() and 0 < int(port) < 65536):
                raise ValueError(f"{server!r} should be host:port")
        return ",".join(listed) or None

    @model_validator(mode="after")
    def _complete_credentials(self) -> Self:
        has_user = bool(self.kafka_username and self.kafka_password)
        has_token = self.kafka_oauth_token_file or (self.kafka_oauth_token_url and has_user)
        if self.kafka_sasl_mechanism == "OAUTHBEARER":
            if not has_token:
                raise ValueError(
                    "OAUTHBEARER needs AWMD_KAFKA_OAUTH_TOKEN_FILE, or AWMD_KAFKA_OAUTH_TOKEN_URL "
                    "with AWMD_KAFKA_USERNAME and AWMD_KAFKA_PASSWORD"
                )
        elif self.kafka_sasl_mechanism and not has_user:
            raise ValueError(f"{self.kafka_sasl_mechanism} needs AWMD_KAFKA_USERNAME and AWMD_KAFKA_PASSWORD")
        elif not self.kafka_sasl_mechanism and (self.kafka_username or has_token):
            raise ValueError("Kafka credentials are set, and AWMD_KAFKA_SASL_MECHANISM is not")
        if "auth" in self.kafka_oauth_extensions:
            raise ValueError("AWMD_KAFKA_OAUTH_EXTENSIONS cannot have `auth`, which carries the token")
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError("AWMD_KAFKA_KEY_FILE needs AWMD_KAFKA_CERT_FILE")
        return self
