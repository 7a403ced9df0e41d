"""Times a call through one interface."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from google.protobuf.message import Message

from bench.suites.calls.site import Call, Site, Ways, method_path
from bench.timing import seconds_of

INTERFACES = {"grpc": "gRPC", "cli": "CLI", "python": "Python"}
# No turn starts after this long.
CALL_SECONDS = 0.06


def time_requests(site: Site, rpc: str, requests: Sequence[Any]) -> float:
    texts = [request.SerializeToString().hex() for request in requests]
    target = {"address": site.server.address, "method": method_path(rpc)}
    seconds = site.driver.call("unary_calls", hex_requests=texts, seconds=CALL_SECONDS, **target)
    return float(seconds)


def job_of(site: Site, call: Call, ways: Ways, interface: str) -> Callable[[], object] | None:
    if interface == "python":
        return ways.python
    if interface == "grpc":
        return ways.grpc if callable(ways.grpc) else None
    return partial(site.run_cli, *(call.command or "").split(), *(ways.cli or ()))


def time_call(
    site: Site, call: Call, interface: str, turns: Iterator[int]
) -> tuple[float, str] | None:
    """The median of a turn's seconds, and the interface whose empty call is part of its floor.

    None if the interface lacks the call.
    """
    if not {"grpc": call.rpc, "cli": call.command}.get(interface, True):
        return None
    ways, client = call.ways(site, next(turns)), interface
    if call.rpc and interface == "grpc" and isinstance(ways.grpc, Message):
        more = [call.ways(site, next(turns)).grpc for _ in range(call.max_turns - 1)]
        runs = [time_requests(site, call.rpc, [ways.grpc, *more])]
        if ways.undo:
            ways.undo()
    else:
        runs = []
        client = "python" if interface == "grpc" else interface
        while job := job_of(site, call, ways, interface):
            runs.append(seconds_of(job))
            if ways.undo:
                ways.undo()
            if len(runs) == call.max_turns or sum(runs) > CALL_SECONDS:
                break
            ways = call.ways(site, next(turns))
    if runs and call.unsettles:
        site.settle()
    return (statistics.median(runs), client) if runs else None
