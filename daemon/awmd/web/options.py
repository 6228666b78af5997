"""Where a role listens, and whom it lets in."""

from ipaddress import ip_address
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, model_validator

DEFAULT_PORT = 8420
MIB = 1024 * 1024


def _name_alone(host: str) -> str:
    """People also write a port, or a whole address."""
    name = urlsplit(host.strip() if "://" in host else f"//{host.strip()}").hostname
    if not name or "*" in name:
        raise ValueError("each should be a host name, with no wildcard")
    return name


# A secret that comes from a file often ends in a line break, which no header can carry.
_STRIPPED = BeforeValidator(lambda secret: secret.strip() if isinstance(secret, str) else secret)
_Secret = Annotated[SecretStr, Field(min_length=16), _STRIPPED]


class WebOptions(BaseModel):
    host: str = Field("127.0.0.1", description="The address to listen on. Any but loopback needs tokens.")
    port: int = Field(DEFAULT_PORT, ge=0, le=65535, description="The port to listen on. 0 takes a free one.")
    keep_alive_seconds: int = Field(
        620, ge=1, description="How long an idle connection stays open. It must outlast a load balancer's."
    )
    allow_anyone_without_token: bool = Field(
        False, description="Start beyond loopback with no tokens. Whoever can connect may then do everything."
    )
    allowed_hosts: tuple[Annotated[str, AfterValidator(_name_alone)], ...] = Field(
        (), description="More `Host` and `Origin` names to accept, as behind a proxy: a JSON list."
    )
    admin_token: _Secret | None = Field(
        None, description="A token with every scope in every namespace, to start an install."
    )
    metrics_token: _Secret | None = Field(
        None, description="A token that can only read `/metrics`, with the series of all sites."
    )
    rate_limit: float = Field(
        500, gt=0, description="Requests a second for each token on each replica, with bursts of twice that."
    )
    max_body_bytes: int = Field(
        64 * MIB, ge=1024, description="The largest body of runs, both as sent and after decompression."
    )
    metrics_sites: int = Field(
        100,
        ge=0,
        description="How many of the busiest sites get series of their own. As many again in trouble do too.",
    )

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        if self.admin_token and self.admin_token == self.metrics_token:
            raise ValueError("AWMD_ADMIN_TOKEN and AWMD_METRICS_TOKEN must differ")
        return self


def is_address(hostname: str) -> bool:
    try:
        ip_address(hostname)
    except ValueError:
        return False
    return True


def is_loopback(hostname: str) -> bool:
    return hostname == "localhost" or (is_address(hostname) and ip_address(hostname).is_loopback)
