"""Splits large inputs into requests, and keeps several of them in flight."""

from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, contextmanager

import numpy as np

from sixhop._encode import Sizes
from sixhop._operations import Rows
from sixhop._transport import Task, Transport
from sixhop.errors import SixhopError

type Advance = Callable[[int], object]
type Progress = bool | Advance

PART_BYTES = 4 << 20
# What the wire format adds to a row, at most.
ROW_OVERHEAD_BYTES = 24
PARTS_IN_FLIGHT = 3


def split(rows: Rows, sizes: Sizes, max_rows: int | None = None) -> list[Rows]:
    """Cuts `rows` into at least one part, each within PART_BYTES. `sizes` has one item a row."""
    fits = sizes.sum() + len(rows) * ROW_OVERHEAD_BYTES <= PART_BYTES
    if fits and len(rows) <= (max_rows or len(rows)):
        return [rows]
    ends = np.cumsum(sizes + ROW_OVERHEAD_BYTES)
    parts = []
    start = 0
    while start < len(rows):
        room = PART_BYTES + (ends[start - 1] if start else 0)
        count = max(1, int(np.searchsorted(ends, room, "right")) - start)
        parts.append(rows[start : start + min(count, max_rows or count)])
        start += len(parts[-1])
    return parts


async def send_parts[T](
    transport: Transport,
    parts: Sequence[Rows],
    send: Callable[[Rows], Awaitable[T]],
    advance: Advance,
) -> list[T | SixhopError]:
    """Returns the outcomes in order. After a failure it only waits for the parts in flight.

    An error names the caller's row, not the row in its part.
    """

    async def attempt(rows: Rows) -> T | SixhopError:
        try:
            return await send(rows)
        except SixhopError as error:
            error._renumber(lambda row: rows[row])
            return error

    outcomes: list[T | SixhopError] = []
    tasks: deque[Task[T | SixhopError]] = deque()

    def succeeded(outcome: T | SixhopError) -> bool:
        outcomes.append(outcome)
        if isinstance(outcome, SixhopError):
            return False
        advance(len(parts[len(outcomes) - 1]))
        return True

    if len(parts) == 1:
        succeeded(await attempt(parts[0]))
        return outcomes
    try:
        for rows in parts:
            if len(tasks) == PARTS_IN_FLIGHT and not succeeded(await tasks.popleft()):
                break
            tasks.append(transport.spawn(attempt(rows)))
        while tasks:
            succeeded(await tasks.popleft())
    finally:
        for task in tasks:
            task.cancel()
    return outcomes


async def read_parts[T](
    transport: Transport,
    parts: Sequence[Rows],
    read: Callable[[Rows], Awaitable[list[T]]],
    advance: Advance = lambda _: None,
) -> list[T]:
    """Joins the parts' results in order, or raises the first error."""
    results = []
    for outcome in await send_parts(transport, parts, read, advance):
        if isinstance(outcome, SixhopError):
            raise outcome
        results += outcome
    return results


async def flatten[T](parts: AsyncGenerator[Iterable[T]]) -> AsyncGenerator[T]:
    """Yields the items of each part. Closing it closes `parts`."""
    async with aclosing(parts):
        async for part in parts:
            for item in part:
                yield item


@contextmanager
def report(progress: Progress, total: int | None, unit: str = "row") -> Iterator[Advance]:
    """Yields the function to call with each number of units done."""
    if callable(progress):
        yield progress
    elif progress:
        from tqdm.auto import tqdm  # The extra "progress".

        with tqdm(total=total, unit=unit, unit_scale=True) as bar:
            yield bar.update
    else:
        yield lambda _: None
