"""One Apache Kafka process in KRaft mode, which cannot outlive the process that started it."""

import fcntl
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from awmd.core.model.errors import AwmdError

CLUSTER_ID = "YXdtZC1sb2NhbC1rYWZrYQ"
START_SECONDS = 180
STOP_SECONDS = 20
# For a quick start and a small footprint. The log shows warnings, and the line that says that it is up.
JAVA_FLAGS = (
    "-Xms96m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "--enable-native-access=ALL-UNNAMED",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ssZ",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
STARTED = "Kafka Server started"
# Standard input is a pipe from the parent, which closes however the parent ends. `kill 0` is this group.
TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&- </dev/null'


class Node:
    def __init__(
        self, folder: Path, java: Path, jars: Sequence[Path], properties: Mapping[str, object]
    ) -> None:
        self.folder = folder
        self._java = [str(java), *JAVA_FLAGS, "-cp", os.pathsep.join(map(str, jars))]
        self._properties = properties
        self._process: subprocess.Popen[bytes] | None = None
        self._log = folder / "kafka.log"

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def launch(self, format_arguments: Sequence[str] = ()) -> None:
        """Returns before it is up, because the nodes of a cluster wait for each other."""
        self.kill()
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._sole_use() as lock:
            if not (self.folder / "data").exists():
                self._format(format_arguments)
            command = [*self._java, "kafka.Kafka", self._write_properties("data")]
            if self._log.exists():
                self._log.replace(self.folder / "kafka.previous.log")
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", TETHER, "kafka", *command],
                    cwd=self.folder,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    # Ctrl-C must not reach Kafka before the consumers have drained.
                    start_new_session=True,
                )
            lock.truncate(0)
            lock.write(str(self._process.pid))

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while STARTED not in (log := self._log.read_text(errors="replace")):
            if not self.running or time.monotonic() > deadline:
                raise AwmdError(f"Kafka did not start ({_cause(log)}): see {self._log}")
            time.sleep(0.05)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()

    @contextmanager
    def _sole_use(self) -> Iterator[IO[str]]:
        """Kafka inherits this lock, so while it is held the pid in it is that of an earlier Kafka."""
        path = self.folder / "kafka.pid"
        with path.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                with suppress(ProcessLookupError, PermissionError, ValueError):
                    os.killpg(int(path.read_text()), signal.SIGKILL)
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock

    def _format(self, arguments: Sequence[str]) -> None:
        """Under another name at first, so that an interrupted first start leaves nothing half made."""
        shutil.rmtree(self.folder / "new-data", ignore_errors=True)
        tool = [
            "kafka.tools.StorageTool",
            "format",
            "-t",
            CLUSTER_ID,
            "-c",
            self._write_properties("new-data"),
        ]
        result = subprocess.run(
            [*self._java, *tool, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        if result.returncode:
            raise AwmdError(f"Kafka could not prepare {self.folder}: {_cause(result.stdout + result.stderr)}")
        (self.folder / "new-data").rename(self.folder / "data")

    def _write_properties(self, data: str) -> str:
        # A relative path, because Kafka would split the user's own at a comma.
        lines = [f"{name}={value}\n" for name, value in {**self._properties, "log.dirs": data}.items()]
        (self.folder / "server.properties").write_text("".join(lines))
        return "server.properties"


def _cause(log: str) -> str:
    lines = [line for line in log.splitlines() if line.strip() and not line[0].isspace()]
    faults = [line for line in lines if "Exception" in line or "Error" in line]
    return (faults or lines or ["it wrote nothing"])[-1][:300]
