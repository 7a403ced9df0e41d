"""Fair timing on a noisy machine."""

import math
import statistics
import time
from collections.abc import Callable, Hashable, Mapping, Sequence

# A shorter turn would mostly measure the refilling of caches after the previous job.
MIN_TURN_SECONDS = 0.25


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def seconds_of(work: Callable[[], object]) -> float:
    return timed(work)[1]


def alternate[Key: Hashable](
    jobs: Mapping[Key, Callable[[], float]], rounds: int, turn_seconds: float = MIN_TURN_SECONDS
) -> dict[Key, float]:
    """Gives the jobs turns, so that noise hits them alike, and returns each one's median.

    A job returns the seconds that it took.
    """
    turns: dict[Key, list[float]] = {key: [] for key in jobs}
    for _ in range(rounds):
        for key, job in jobs.items():
            runs = [job()]
            while sum(runs) < turn_seconds:
                runs.append(job())
            turns[key].append(statistics.fmean(runs))
    return {key: statistics.median(seconds) for key, seconds in turns.items()}


def bracket(recalls: Sequence[float], target: float) -> tuple[int, int] | None:
    """The steps of a sweep just below and at or above `target`. None if it stays below.

    A sweep that starts above the target has its first step as both.
    """
    above = next((i for i, recall in enumerate(recalls) if recall >= target), None)
    return None if above is None else (max(above - 1, 0), above)


def interpolate(low: tuple[float, float], high: tuple[float, float], target: float) -> float:
    """The speed at recall `target` between two (recall, speed) points, on a log scale of speed."""
    if low == high:
        return high[1]
    share = (target - low[0]) / (high[0] - low[0])
    return low[1] * math.pow(high[1] / low[1], share)
