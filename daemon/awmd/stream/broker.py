"""The Apache Kafka that `awmd up` runs when it is told of no other."""

import fcntl
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import structlog

from awmd.core.model.errors import AwmdError
from awmd.stream.local.jars import fetch_jars
from awmd.stream.local.java import find_java
from awmd.stream.local.node import Node

log = structlog.get_logger()

HOST = "127.0.0.1"
RESTART_SECONDS = 2


@contextmanager
def local_broker(directory: Path, repository: str | None = None) -> Iterator[str]:
    """Yields the bootstrap servers. Keeps its data in `directory`/kafka, and its port if that is free."""
    folder = directory.absolute() / "kafka"
    with ExitStack() as stack:
        try:
            stack.enter_context(_only_daemon(folder))
            java, jars = find_java(), fetch_jars(repository)
            port, controller_port = free_ports(_last_port(folder), 0)
            (folder / "address").write_text(f"{HOST}:{port}")
            node = Node(folder, java, jars, single_node(port, controller_port))
            stack.callback(node.stop)
            node.launch()
        except OSError as error:
            raise AwmdError(f"cannot run Kafka in {folder}: {error.strerror}") from error
        node.wait_until_up()
        stack.enter_context(_kept_running(node))
        yield f"{HOST}:{port}"


def local_address(directory: Path) -> str | None:
    """Where the broker of that directory listens, or listened last."""
    address = directory / "kafka" / "address"
    return address.read_text() if address.exists() else None


def single_node(port: int, controller_port: int) -> dict[str, object]:
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        # A daemon that was off for a week would otherwise read its topics from the start.
        "offsets.retention.minutes": 365 * 24 * 60,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
        # After a crash, the broker waits this long for its former self to be declared dead.
        "broker.session.timeout.ms": 4000,
        "broker.heartbeat.interval.ms": 500,
        # There is no second copy, so a batch must be on the disk before it is acknowledged.
        "log.flush.interval.messages": 1,
        "log.segment.bytes": 128 * 1024 * 1024,
        "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
        "num.network.threads": 2,
        "num.io.threads": 2,
        "background.threads": 2,
    }


def free_ports(*preferred: int) -> list[int]:
    """Distinct loopback ports: each preferred one if it is free, and any for 0."""
    with ExitStack() as stack:
        ports = []
        for port in preferred:
            try:
                held = socket.create_server((HOST, port))
            except OSError:
                held = socket.create_server((HOST, 0))
            ports.append(stack.enter_context(held).getsockname()[1])
        return ports


def _last_port(folder: Path) -> int:
    port = (local_address(folder.parent) or "").rpartition(":")[2]
    return int(port) if port.isdecimal() else 0


@contextmanager
def _only_daemon(folder: Path) -> Iterator[None]:
    # Runs lie here, with whole pages.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "daemon.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AwmdError(
                f"another awmd is running in {folder.parent}: stop it, or use another --dir"
            ) from None
        yield


@contextmanager
def _kept_running(node: Node) -> Iterator[None]:
    """Kafka exits when its disk is full, and nobody else would start it again."""
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(RESTART_SECONDS):
            if not node.running:
                log.warning("Kafka has stopped, and is being started again", folder=str(node.folder))
                try:
                    node.launch()
                except (OSError, AwmdError) as error:
                    log.error("Kafka cannot start", cause=str(error))

    watcher = threading.Thread(target=watch, name="kafka-watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
