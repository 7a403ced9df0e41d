"""A cluster on several brokers."""

import socket
import socketserver
import struct
import threading
from contextlib import ExitStack, suppress

import pytest

from tests.cluster.broker import Broker
from tests.cluster.traffic import Traffic
from tests.e2e.server import eventually

pytestmark = [pytest.mark.long_round, pytest.mark.usefixtures("kafka")]

CHUNK_BYTES = 1 << 16
CLIENT_ID_AT = 12  # After a request's size, kind, version and number.


class Gate(socketserver.ThreadingTCPServer):
    """Stands before the controller, and shuts out the broker whose number is `shut_for`."""

    daemon_threads = True
    shut_for = None

    def __init__(self, controller):
        super().__init__(("127.0.0.1", 0), None)
        host, port = controller.split(":")
        self._controller = host, int(port)
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def finish_request(self, broker, _):
        with suppress(OSError, struct.error), socket.create_connection(self._controller) as far:
            data = broker.recv(CHUNK_BYTES)
            (size,) = struct.unpack_from(">h", data, CLIENT_ID_AT)
            number = data[CLIENT_ID_AT + 1 + size :][:1].decode()  # A client id ends with it.
            threading.Thread(target=self._reply, args=(far, broker), daemon=True).start()
            while data and number != self.shut_for:
                far.sendall(data)
                data = broker.recv(CHUNK_BYTES)
            far.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def _reply(far, broker):
        with suppress(OSError):
            while data := far.recv(CHUNK_BYTES):
                broker.sendall(data)


def test_the_cluster_leaves_a_broker_that_has_lost_the_controller(run_cluster, tmp_path):
    """Such a broker goes on answering as the leader of its partitions, which others now lead."""
    first = Broker(tmp_path / "1")
    with ExitStack() as stack:
        gate = stack.enter_context(Gate(first.addresses["CONTROLLER"]))
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        stack.callback(gate.shutdown)
        voters = {"controller.quorum.voters": f"1@{gate.address}"}
        listeners = f"CONTROLLER://{gate.address},PLAINTEXT://{first.address}"
        first.settings |= voters | {"advertised.listeners": listeners}
        stack.enter_context(first)
        for number in (2, 3):
            settings = voters | {"node.id": number}
            stack.enter_context(Broker(tmp_path / str(number), settings=settings, joins=first))
        eventually(lambda: first.broker_count() == 3)

        cluster = stack.enter_context(run_cluster(first))
        with Traffic(cluster, writes_may_fail=True) as traffic:
            gate.shut_for = "3"
            eventually(lambda: first.broker_count() == 2)
            traffic.goes_on(calls=20)


def test_a_node_warns_of_a_topic_that_is_older_than_the_second_broker(run_cluster, tmp_path):
    with Broker(tmp_path / "1") as first, run_cluster(first) as cluster:
        assert "is kept on only" not in cluster.logs()
        with Broker(tmp_path / "2", settings={"node.id": 2}, joins=first):
            eventually(lambda: first.broker_count() == 2)
            assert "is kept on only 1 of 2 brokers" in cluster.add("d").log
