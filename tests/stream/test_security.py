"""A real broker that demands TLS and a login on each of its listeners, and enforces ACLs."""

import asyncio
import base64
import http.server
import json
import re
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import trustme
from aiokafka import AIOKafkaClient
from aiokafka.protocol.admin import CreateAclsRequest
from cryptography.hazmat.primitives import serialization

from awmd.core.model.errors import AwmdError, Transient
from awmd.core.site.history import Cause
from awmd.llm.client import ModelClient, ModelOptions
from awmd.store.journal import Entry
from awmd.store.store import Store
from awmd.stream.broker import free_ports, single_node
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.dead_letters import DeadLetters, diagnose
from awmd.stream.intake import Intake
from awmd.stream.journal import keep_publishing_journal, read_journal
from awmd.stream.local.jars import fetch_jars
from awmd.stream.local.java import find_java
from awmd.stream.local.node import Node
from awmd.stream.roles import run_inducer, run_judge, run_outbox
from awmd.stream.topics import Topics
from awmd.telemetry.health import Health
from tests.stream.parts import Recorder, create_topics, plain_judge, raw_run, running, until
from tests.support.app import running_app
from tests.support.corpus import ROOT
from tests.support.kafka import options_for, produce, read_topic
from tests.support.model_server import ModelServer

SECURITY = "org.apache.kafka.common.security"
ROLES = ("api", "judge", "inducer")
# Of a login with SCRAM-SHA-256.
SESSION_SECONDS = 3
# The protocol's numbers.
TOPIC, GROUP, LITERAL, READ, WRITE, ALLOW = 2, 3, 3, 3, 4, 3


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in ("127.0.0.1", "client.example"):
        issued = authority.issue_cert(name, common_name=name)
        issued.cert_chain_pems[0].write_to_path(folder / f"{name}.pem")
        (folder / f"{name}.key").write_bytes(pkcs8(issued.private_key_pem.bytes()))
    (folder / "broker.pem").write_bytes(
        (folder / "127.0.0.1.key").read_bytes() + (folder / "127.0.0.1.pem").read_bytes()
    )
    inside, controller, sasl, mutual = free_ports(0, 0, 0, 0)
    properties = single_node(inside, controller)
    properties["listeners"] += f",SASL_SSL://127.0.0.1:{sasl},SSL://127.0.0.1:{mutual}"
    passwords = " ".join(f'user_{name}="pw"' for name in ("awmd", *ROLES))
    login = "listener.name.sasl_ssl.{}.sasl.jaas.config".format
    properties |= {
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
        "SSL:SSL,SASL_SSL:SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]+).*$/$1/,DEFAULT",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        login("plain"): f"{SECURITY}.plain.PlainLoginModule required {passwords};",
        login("scram-sha-256"): f"{SECURITY}.scram.ScramLoginModule required;",
        login("scram-sha-512"): f"{SECURITY}.scram.ScramLoginModule required;",
        # Kafka's built-in validator, which checks a token's claims and takes no signature.
        login("oauthbearer"): f"{SECURITY}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
        "listener.name.sasl_ssl.scram-sha-256.connections.max.reauth.ms": str(SESSION_SECONDS * 1000),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:awmd;User:client.example",
    }
    node = Node(folder, find_java(), fetch_jars(), properties)
    try:
        node.launch([f"--add-scram=SCRAM-SHA-{bits}=[name=awmd,password=pw]" for bits in (256, 512)])
        node.wait_until_up()
        yield SimpleNamespace(folder=folder, inside=inside, sasl=sasl, mutual=mutual)
    finally:
        node.kill()


def pkcs8(key):
    private = serialization.load_pem_private_key(key, None)
    return private.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def signing_in(secured, mechanism, **changes):
    user = {"kafka_username": "awmd", "kafka_password": "pw", "kafka_ca_file": secured.folder / "ca.pem"}
    return options_for(f"127.0.0.1:{secured.sasl}", kafka_sasl_mechanism=mechanism, **user | changes)


def token(seconds=600):
    parts = [
        {"alg": "none"},
        {"sub": "awmd", "iat": int(time.time()) - 700, "exp": int(time.time()) + seconds},
    ]
    return "".join(base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") + "." for p in parts)


async def assert_a_run_goes_through(options):
    recorder = Recorder()
    both = run_judge(options, plain_judge(), Health()), run_inducer(options, recorder, Health())
    async with running(*both), Intake(options) as intake:
        await intake.send([raw_run("secured")])
        await until(lambda: recorder.ids == ["secured"])


async def assert_it_can_write_and_read(options):
    async with Intake(options) as intake:
        await intake.send([b"{}"])
    assert len(await read_topic(options, "runs")) == 1


async def refusal(options):
    [finding] = await diagnose(options)
    return finding.problem


async def test_tls_with_scram_carries_the_whole_path(secured):
    await assert_a_run_goes_through(signing_in(secured, "SCRAM-SHA-512"))


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
async def test_the_right_password_is_taken_and_a_wrong_one_is_named(secured, mechanism):
    await assert_it_can_write_and_read(signing_in(secured, mechanism))
    problem = await refusal(signing_in(secured, mechanism, kafka_password="hunter2"))
    assert "Authentication failed" in problem and "hunter2" not in problem


async def test_a_role_stays_ready_while_its_sasl_sessions_expire(secured):
    options, health, recorder = signing_in(secured, "SCRAM-SHA-256"), Health(), Recorder()
    await create_topics(signing_in(secured, "PLAIN", topic_prefix=options.topic_prefix))
    both = run_judge(options, plain_judge(), health), run_inducer(options, recorder, health)
    async with running(*both), Intake(options) as intake:
        await until(lambda: len(health.readiness) == 2 and not health.not_ready())
        deadline = time.monotonic() + 3 * SESSION_SECONDS
        while time.monotonic() < deadline:
            assert not health.not_ready()
            await asyncio.sleep(0.05)
        await intake.send([raw_run("later")])
        await until(lambda: "later" in recorder.ids)


async def test_oauth_extensions_reach_the_broker(secured, tmp_path):
    (tmp_path / "token").write_text(token())
    extensions = {"logicalCluster": "lkc-1", "identityPoolId": "pool-2"}
    options = signing_in(
        secured, "OAUTHBEARER", kafka_oauth_token_file=tmp_path / "token", kafka_oauth_extensions=extensions
    )
    await assert_it_can_write_and_read(options)
    # The broker's parser takes only letters for a name, which shows that it is given them.
    assert "cannot be reached" in await refusal(
        options.model_copy(update={"kafka_oauth_extensions": {"no-name": "x"}})
    )


async def test_a_broker_that_is_not_trusted_is_named(secured):
    options = signing_in(secured, "PLAIN", kafka_ca_file=None, kafka_tls=True)
    assert "certificate is not trusted" in await refusal(options)


async def test_a_client_certificate_is_presented(secured):
    servers, folder = f"127.0.0.1:{secured.mutual}", secured.folder
    files = {
        "kafka_cert_file": folder / "client.example.pem",
        "kafka_key_file": folder / "client.example.key",
    }
    await assert_it_can_write_and_read(options_for(servers, kafka_ca_file=folder / "ca.pem", **files))
    assert "TLS" in await refusal(options_for(servers, kafka_ca_file=folder / "ca.pem"))


async def test_an_oauth_token_comes_from_a_file(secured, tmp_path):
    options = signing_in(secured, "OAUTHBEARER", kafka_oauth_token_file=tmp_path / "token")
    assert "no OAuth token" in await refusal(options)
    (tmp_path / "token").write_text(token(seconds=-600))
    assert "refuses the token" in await refusal(options)
    (tmp_path / "token").write_text(token() + "\r\n", encoding="utf-8-sig")
    await assert_it_can_write_and_read(options)


async def test_an_oauth_token_comes_from_the_client_credentials_grant(secured):
    requests = []

    class Issuer(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                (self.headers["Authorization"], self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token(), "expires_in": 600}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/token"
        options = signing_in(secured, "OAUTHBEARER", kafka_oauth_token_url=url, kafka_oauth_scope="kafka")
        async with Intake(options) as intake:
            await intake.send([b"{}"])
        server.shutdown()
    assert requests == [("Basic YXdtZDpwdw==", b"grant_type=client_credentials&scope=kafka")]


async def test_each_role_works_with_the_acls_in_the_manual_and_topics_made_for_it(secured, tmp_path):
    operator = signing_in(secured, "PLAIN")
    users = {role: operator.model_copy(update={"kafka_username": role}) for role in ROLES}
    topics, manual = Topics.of(operator), (ROOT / "docs/kafka.md").read_text()
    for role in ROLES:
        [row] = re.findall(rf"^\| `{role}` \|(.*)\|$", manual, re.MULTILINE)
        for (resource, operation), cell in zip(
            [(TOPIC, READ), (TOPIC, WRITE), (GROUP, READ)], row.split("|"), strict=True
        ):
            for name in re.findall(r"`awm\.(.+?)`", cell):
                await allow(secured, role, operation, resource, f"{topics.prefix}.{name}")
    async with Intake(users["api"]) as intake:
        with pytest.raises(Transient, match=r"\.runs is missing, and Kafka refuses to create it"):
            await intake.send([b"{}"])
    async with Cluster.open(Connection(operator)) as cluster:
        await cluster.ensure([*topics.required, topics.awaiting_model])
    for topic in ("awaiting-model", "judged"):
        await produce(operator, topic, [b"bad"])

    recorder, letters, store = Recorder(), DeadLetters(users["api"]), Store(str(tmp_path / "store.db"))

    async def set_aside():
        return len(await letters.list("default")) == 3

    with ModelServer() as server, closing(store):
        model = ModelClient(ModelOptions(**server.options), lambda *_: (0, 0))
        stages = (
            run_judge(users["judge"], plain_judge(model), Health()),
            run_inducer(users["inducer"], recorder, Health()),
        )
        async with running(*stages), Intake(users["api"]) as intake:
            await intake.send([raw_run("checked"), raw_run("unchecked", outcome=None), b"bad"])
            await until(lambda: sorted(recorder.ids) == ["checked", "unchecked"])
            await until(set_aside)
            assert await letters.replay("default") == 3
        await model.close()
        for role in ("api", "inducer"):
            store.events.log(Cause("policy", role, datetime.now(UTC)).event("default", "shop"))
            async with running(run_outbox(users[role], store)):
                await until(lambda: not store.events.unpublished(1))
            cause = Cause("forget", role, datetime.now(UTC))
            store.journal.note(Entry.of("default", cause, forgotten_runs=[role]), "unpublished")
            async with running(keep_publishing_journal(users[role], store)):
                await until(lambda: not store.journal.unpublished(1))
            with running_app(tmp_path / f"{role}.db") as restored:
                await read_journal(users[role], restored.parts.catching_up)
                assert restored.store.runs.state("default", role) == "forgotten"


async def test_a_consumer_that_may_not_join_its_group_exits_with_the_cause(secured):
    guest = signing_in(secured, "PLAIN", kafka_username="inducer")
    await create_topics(guest.model_copy(update={"kafka_username": "awmd"}))
    for topic in Topics.of(guest).required:
        await allow(secured, "inducer", READ, TOPIC, topic.name)
    with pytest.raises(AwmdError, match="GroupAuthorizationFailed"):
        await asyncio.wait_for(run_inducer(guest, Recorder(), Health()), 60)


async def allow(secured, user, operation, resource, name):
    client = AIOKafkaClient(bootstrap_servers=f"127.0.0.1:{secured.inside}")
    await client.bootstrap()
    request = CreateAclsRequest(resource, name, LITERAL, f"User:{user}", "*", operation, ALLOW)
    assert (await client.send(1, request)).creation_responses[0][0] == 0
    await client.close()
