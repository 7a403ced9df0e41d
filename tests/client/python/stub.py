"""A server whose answers a test chooses."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

REPLY_STREAMS = {"Backup", "Export", "FindDuplicates"}


class Stub(grpc.GenericRpcHandler):
    """Answers with `handlers[method](context)`, or else with an empty message.

    The answer of a method in REPLY_STREAMS is an iterable of messages. With a `token`, it plays a
    node of a cluster.
    """

    def __init__(self):
        self.calls = Counter()
        self.handlers = {}
        self.token = None
        self.history = []  # Each call's method and headers.

    def service(self, details):
        name = details.method.rsplit("/", 1)[1]

        def answer(request, context):
            self.calls[name] += 1
            self.request = request
            self.metadata = dict(context.invocation_metadata())
            self.history.append((name, self.metadata))
            if self.token:
                context.set_trailing_metadata([("sixhop-token", self.token)])
            empty = iter(()) if name in REPLY_STREAMS else b""
            return self.handlers.get(name, lambda _: None)(context) or empty

        if name in REPLY_STREAMS:
            return grpc.unary_stream_rpc_method_handler(
                answer, response_serializer=lambda reply: reply.SerializeToString()
            )
        if name == "Restore":
            return grpc.stream_unary_rpc_method_handler(answer)
        return grpc.unary_unary_rpc_method_handler(answer)

    def fail(self, name, code, times=100, message="no"):
        self.handlers[name] = lambda c: (
            c.abort(code, message) if self.calls[name] <= times else None
        )


@contextmanager
def serving():
    stub = Stub()
    stub.server = grpc.server(ThreadPoolExecutor(8), [stub])
    stub.address = f"127.0.0.1:{stub.server.add_insecure_port('127.0.0.1:0')}"
    stub.server.start()
    try:
        yield stub
    finally:
        stub.server.stop(None).wait()


def hang(context):
    """Returns when the call has ended."""
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()
