"""A server whose answers a test chooses."""

import threading
from collections import Counter

import grpc

REPLY_STREAMS = {"Backup", "FindDuplicates"}


class Stub(grpc.GenericRpcHandler):
    """Answers with `handlers[method](context)`, or else with an empty message.

    The answer of a method in REPLY_STREAMS is an iterable of messages.
    """

    def __init__(self):
        self.calls = Counter()
        self.handlers = {}

    def service(self, details):
        name = details.method.rsplit("/", 1)[1]

        def answer(request, context):
            self.calls[name] += 1
            self.request = request
            self.metadata = dict(context.invocation_metadata())
            return self.handlers.get(name, lambda _: None)(context) or b""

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


def hang(context):
    """Returns when the call has ended."""
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()
