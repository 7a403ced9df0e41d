"""Runs a real Kafka broker in KRaft mode as a child process, for tests and benchmarks.

`need_kafka` in scripts/setup.sh installs it. To run one until Ctrl-C:

    python3 -m tests.cluster.broker [PORT]
"""

import contextlib
import shutil
import signal
import socket
import struct
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.e2e.server import ROOT, STOP_TIMEOUT_SECONDS, Process, eventually

KAFKA_DIR = ROOT / "build/kafka"
# The JVM's parsed classes, for a quicker start.
CLASS_ARCHIVE = KAFKA_DIR / "classes.jsa"

LIST_OFFSETS, METADATA, DELETE_TOPICS = 2, 3, 20

JVM_FLAGS = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "--sun-misc-unsafe-memory-access=allow",  # Kafka unmaps its index files that way.
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]

# Those that decide what is kept or refused have Kafka's defaults, which Sixhop has to cope with.
SETTINGS = {
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "controller.quorum.election.timeout.ms": "500",
    "controller.quorum.append.linger.ms": "0",
    # A broker that was killed may register again only after its session.
    "broker.session.timeout.ms": "5000",
    "broker.heartbeat.interval.ms": "250",
    "metadata.max.idle.interval.ms": "0",
    "log.cleaner.dedupe.buffer.size": str(2 << 20),
    "log.index.size.max.bytes": str(64 << 10),
    "log.segment.delete.delay.ms": "1000",
    "log.initial.task.delay.ms": "1000",
    "num.network.threads": "2",
    "num.io.threads": "4",
    "background.threads": "2",
}


def is_installed() -> bool:
    return CLASS_ARCHIVE.exists()


class Broker(Process):
    """A broker and its controller on free loopback ports, which it keeps across restarts.

    It listens at `address` in plain text, and at `addresses[NAME]` for each of `protocols`, such
    as SASL_SSL. `settings` are added to its configuration. `joins` makes it a further broker of
    another one's controller, and then `settings` need a node.id.
    """

    def __init__(
        self,
        folder: Path,
        protocols: Sequence[str] = (),
        settings: Mapping[str, object] = {},
        port: int | None = None,
        joins: Broker | None = None,
    ) -> None:
        super().__init__("Kafka")
        folder.mkdir(exist_ok=True)
        self.data_dir = folder / "data"
        self._folder = folder
        names = ["CONTROLLER", "PLAINTEXT", *protocols]
        self.addresses = {name: self.reserve_address() for name in names}
        if port:
            self.addresses["PLAINTEXT"] = f"127.0.0.1:{port}"
        self.address = self.addresses["PLAINTEXT"]
        controller = (joins or self).addresses["CONTROLLER"]
        listeners = names[1:] if joins else names
        self.settings = {
            **SETTINGS,
            "process.roles": "broker" if joins else "broker,controller",
            "node.id": 1,
            "log.dirs": self.data_dir,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": ",".join(f"{name}://{self.addresses[name]}" for name in listeners),
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in names[1:])]
            ),
            **settings,
        }

    def launch(self, archive_flag: str = "-XX:SharedArchiveFile") -> None:
        if not self.data_dir.exists():
            # The one file of `kafka-storage format` that a broker needs, without a second JVM.
            self.data_dir.mkdir(parents=True)
            (self.data_dir / "meta.properties").write_text(
                f"version=1\nnode.id={self.settings['node.id']}\n"
                "cluster.id=c2l4aG9wLXRlc3RzLTAwMQ\n"
            )
        config = self._folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.settings.items()))
        # The archive holds only for the same paths in the same order.
        jars = ":".join(sorted(str(jar.resolve()) for jar in KAFKA_DIR.glob("*.jar")))
        flags = [*JVM_FLAGS, f"{archive_flag}={CLASS_ARCHIVE}"]
        self._spawn(["java", *flags, "-cp", jars, "kafka.Kafka", str(config)])

    def wait(self) -> None:
        self._await_log("Kafka Server started")

    def save(self) -> None:
        """Restarts the broker, and keeps a copy of its folder for `rewind`."""
        self.stop()
        shutil.copytree(self.data_dir, self._folder / "saved")
        self.start()

    def rewind(self) -> None:
        """Restarts the broker on the copy, as an operator does who restores a backup."""
        self.wipe()
        (self._folder / "saved").rename(self.data_dir)
        self.start()

    def wipe(self) -> None:
        """Kills the broker and deletes its topics. The next start is like the first."""
        self.kill()
        shutil.rmtree(self.data_dir)

    # Kafka's own tools would take a JVM for each of these, so they speak its protocol.

    def start_offset(self, topic: str) -> int:
        """Where the topic's first partition starts, or -1 if there is no such topic."""
        earliest = -2
        body = struct.pack(">i", -1) + _topics(topic) + struct.pack(">iiq", 1, 0, earliest)
        return int.from_bytes(self._request(LIST_OFFSETS, body)[-8:], signed=True)

    def broker_count(self) -> int:
        """The brokers that this one takes to be up."""
        no_topics = struct.pack(">i", 0)
        return int.from_bytes(self._request(METADATA, no_topics)[4:8])

    def delete_topic(self, topic: str) -> None:
        timeout_ms = struct.pack(">i", 1000 * STOP_TIMEOUT_SECONDS)
        assert self._request(DELETE_TOPICS, _topics(topic) + timeout_ms)[-2:] == bytes(2)

    def touch_topic(self, topic: str) -> None:
        """Asks for the topic as a careless client does, until Kafka has made it with defaults."""

        def exists() -> bool:
            self._request(METADATA, _topics(topic))
            return self.start_offset(topic) >= 0

        eventually(exists)

    def _request(self, api: int, body: bytes) -> bytes:
        """Sends version 1 of a request, and returns the reply."""
        message = struct.pack(">hhih", api, 1, 0, 0) + body
        host, port = self.address.split(":")
        with socket.create_connection((host, int(port))) as link, link.makefile("rb") as replies:
            link.sendall(struct.pack(">i", len(message)) + message)
            return replies.read(int.from_bytes(replies.read(4)))


def _topics(topic: str) -> bytes:
    return struct.pack(">ih", 1, len(topic)) + topic.encode()


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if arguments == ["--archive-classes"]:
            broker = Broker(Path(folder))
            broker.launch("-XX:ArchiveClassesAtExit")
            broker.wait()
            broker.stop()
            return
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        port = int(arguments[0]) if arguments else None
        with Broker(Path(folder), port=port) as broker, contextlib.suppress(KeyboardInterrupt):
            print(f"Kafka is listening on {broker.address}", flush=True)
            signal.pause()


if __name__ == "__main__":
    main(sys.argv[1:])
