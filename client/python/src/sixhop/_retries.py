"""Whether and when a call that failed is sent again."""

import math
import random
import re
import time

from sixhop.errors import (
    BusyError,
    DeadlineExceededError,
    PermissionDeniedError,
    ResourceExhaustedError,
    SixhopError,
    UnauthenticatedError,
    UnavailableError,
)

FIRST_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 2.0
# Enough for a broker to restart, or for a partition to find another leader.
CLUSTER_WRITE_SECONDS = 20.0
_UNCHANGED = re.compile(r"the server at \S+ is unavailable: nothing was changed")
# A repeat can meet these although the first attempt has not.
_PASSING_REFUSALS = (PermissionDeniedError, ResourceExhaustedError, UnauthenticatedError)


def changed_nothing(error: object) -> bool:
    """Whether a node was unavailable, and knew that the write did not reach the log."""
    return isinstance(error, UnavailableError) and bool(_UNCHANGED.match(str(error)))


def _after_doubt(error: SixhopError) -> UnavailableError:
    return UnavailableError(f"another attempt may have been applied; in this one, {error}")


class Retries:
    """Serves one call, from its first failure on. `deadline` is by time.monotonic."""

    def __init__(self, retries: int, address_count: int, deadline: float | None) -> None:
        self._retries = retries
        self._untried_addresses = address_count - 1
        self._deadline = math.inf if deadline is None else deadline
        self._first_failure = time.monotonic()
        self._pauses = 0
        self._backoff = FIRST_BACKOFF_SECONDS
        self._unavailable: UnavailableError | None = None
        self._in_doubt = False

    def pause_after(self, error: SixhopError, repeatable: bool, applied_once: bool) -> float:
        """Returns the seconds until the next attempt, or raises the call's error.

        `applied_once` says that the request goes to a cluster, with a request id.
        """
        if isinstance(error, UnavailableError) and (repeatable or applied_once):
            # What a node said tells more than that another is down.
            if not (self._unavailable and "failed to connect" in str(error)):
                self._unavailable = error
            self._in_doubt = self._in_doubt or not changed_nothing(error)
            if self._in_doubt and self._unavailable and changed_nothing(self._unavailable):
                self._unavailable = _after_doubt(self._unavailable)
            if self._retries > 0 and self._untried_addresses > 0:
                self._untried_addresses -= 1
                return 0
        elif not isinstance(error, BusyError):
            if applied_once and self._in_doubt and isinstance(error, _PASSING_REFUSALS):
                raise _after_doubt(error)
            cut_short = applied_once and isinstance(error, DeadlineExceededError)
            raise self._unavailable if cut_short and self._unavailable else error
        resume = time.monotonic() + self._backoff
        if applied_once and self._unavailable and self._retries > 0:
            spent = resume > self._first_failure + CLUSTER_WRITE_SECONDS
        else:
            spent = self._pauses >= self._retries
        if spent or resume >= self._deadline:
            # A BusyError would say that nothing was done, which an earlier attempt may belie.
            raise self._unavailable or error
        pause = self._backoff * random.uniform(0.8, 1)
        self._pauses += 1
        self._backoff = min(2 * self._backoff, MAX_BACKOFF_SECONDS)
        return pause
