"""How every Kafka client connects and signs in, and what its failures mean."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from aiokafka import AIOKafkaClient
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError, KafkaError, NodeNotReadyError
from aiokafka.protocol.metadata import MetadataRequest

from awmd.core.model.errors import AwmdError, Transient
from awmd.stream.options import KafkaOptions

CLOSE_SECONDS = 3
PROBE_SECONDS = 3


class Connection:
    """Raises AwmdError at once where the settings can never work."""

    def __init__(self, options: KafkaOptions) -> None:
        if not options.kafka:
            raise AwmdError("no Kafka is set: set AWMD_KAFKA to its bootstrap servers, or run `awmd up`")
        self.options = options
        self._security = _security(options)

    @property
    def arguments(self) -> dict[str, Any]:
        """For any of aiokafka's clients."""
        return {"bootstrap_servers": self.options.kafka, "client_id": "awmd", **self._security}

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        """Whatever goes wrong with Kafka in this block is Transient, and so is taking too long."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise Transient(f"Kafka at {self.options.kafka} did not answer within {seconds:g} s") from None
        except (KafkaConnectionError, NodeNotReadyError) as error:
            cause = await self._why_unreachable() or str(error)
            raise Transient(f"Kafka at {self.options.kafka} cannot be reached: {cause}") from error
        except (KafkaError, OSError) as error:
            raise Transient(f"Kafka at {self.options.kafka} answered {error!r}") from error

    async def _why_unreachable(self) -> str | None:
        """aiokafka reports a wrong password or certificate only as a failure to bootstrap."""
        host, port, _ = AIOKafkaClient(bootstrap_servers=self.options.kafka).hosts[0]
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                probe = await create_conn(host, port, **self._security)
                try:
                    answer = await probe.send(MetadataRequest([]))
                finally:
                    probe.close()
        except ssl.SSLCertVerificationError as error:
            return f"its certificate is not trusted ({error.verify_message}): check AWMD_KAFKA_CA_FILE"
        except ConnectionRefusedError:
            return "nothing listens there"
        except (KafkaError, OSError, TimeoutError) as error:
            return f"{str(error) or type(error).__name__}: check the address, TLS and SASL settings"
        # aiokafka takes the refusal of an OAuth token for a success, and then gets empty answers.
        return None if answer.brokers else "it names no broker, as when it is starting or refuses the token"


async def close_quietly(closing: Awaitable[None]) -> None:
    """With Kafka away, a client may never finish saying goodbye."""
    # In a task, because aiokafka can raise the CancelledError of one of its own tasks here.
    task = asyncio.ensure_future(closing)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    try:
        await asyncio.wait([task], timeout=CLOSE_SECONDS)
    finally:
        task.cancel()


def _security(options: KafkaOptions) -> dict[str, Any]:
    tls = options.uses_tls
    context = _tls_context(options) if tls else None
    if not options.kafka_sasl_mechanism:
        return {"security_protocol": "SSL" if tls else "PLAINTEXT", "ssl_context": context}
    return {
        "security_protocol": "SASL_SSL" if tls else "SASL_PLAINTEXT",
        "ssl_context": context,
        "sasl_mechanism": options.kafka_sasl_mechanism,
        "sasl_plain_username": options.kafka_username,
        "sasl_plain_password": options.kafka_password and options.kafka_password.get_secret_value(),
        "sasl_oauth_token_provider": _Tokens(options),
    }


def _tls_context(options: KafkaOptions) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=options.kafka_ca_file)
    except OSError as error:
        raise AwmdError(f"AWMD_KAFKA_CA_FILE is no readable PEM file: {error.strerror}") from error
    if options.kafka_cert_file:
        # An empty password, because with none OpenSSL would ask the terminal.
        password = options.kafka_key_password.get_secret_value() if options.kafka_key_password else ""
        try:
            context.load_cert_chain(options.kafka_cert_file, options.kafka_key_file, password)
        except OSError as error:
            raise AwmdError(
                f"AWMD_KAFKA_CERT_FILE, its key or the key's password is wrong: {error.strerror}"
            ) from error
    return context


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Fails with KafkaConnectionError, which aiokafka takes as a reason to try again."""

    def __init__(self, options: KafkaOptions) -> None:
        self._options = options
        self._token, self._good_until = "", 0.0

    async def token(self) -> str:
        try:
            if path := self._options.kafka_oauth_token_file:
                return path.read_text(encoding="utf-8-sig").strip()
            if time.monotonic() >= self._good_until:
                await self._renew()
        except (OSError, httpx2.HTTPError, ValueError, KeyError, TypeError) as error:
            cause = str(error).partition("\n")[0]
            raise KafkaConnectionError(f"no OAuth token ({type(error).__name__}: {cause})") from error
        return self._token

    def extensions(self) -> dict[str, str]:
        return self._options.kafka_oauth_extensions

    async def _renew(self) -> None:
        options = self._options
        assert options.kafka_oauth_token_url and options.kafka_username and options.kafka_password
        scope = {"scope": options.kafka_oauth_scope} if options.kafka_oauth_scope else {}
        async with httpx2.AsyncClient(timeout=10) as client:
            response = await client.post(
                options.kafka_oauth_token_url,
                data={"grant_type": "client_credentials", **scope},
                auth=(options.kafka_username, options.kafka_password.get_secret_value()),
            )
        grant = response.raise_for_status().json()
        self._token = grant["access_token"]
        self._good_until = time.monotonic() + float(grant.get("expires_in", 0)) / 2
