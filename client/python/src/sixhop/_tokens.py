"""The positions in a cluster's logs that a client has seen, so that it reads its own writes.

A token is a list of entries `ID=N.N.N`: the catalog's, whose ID is 0, and a collection's. A node
shows its latest state to a call that lacks an entry. So dropping one is safe, and sending one that
is older than an acknowledged write is not.
"""

import re
import threading
from collections import OrderedDict
from dataclasses import dataclass
from itertools import zip_longest

MAX_ENTRIES = 4096

_CATALOG = "0"
_ENTRY = re.compile(r"([0-9a-f]+)=([0-9]+(?:\.[0-9]+)*)")


@dataclass
class _Entry:
    positions: list[int]
    # Tokens.losses when it was made. A call that began before that may be older than what was lost.
    born: int
    text: str = ""  # Empty until a call that began later has answered for it.


class Tokens:
    """Thread-safe. Entries are kept by ID, so that a collection and its aliases share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids: OrderedDict[str, str] = OrderedDict()  # By name. Both end with the last used.
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._losses = 0

    def header(self, name: str) -> tuple[str, int]:
        """Returns the token for a call on `name`, and the stamp to pass to `merge` afterwards."""
        with self._lock:
            if name in self._ids:
                self._ids.move_to_end(name)
            texts = []
            for id in (_CATALOG, self._ids.get(name, "")):
                if (entry := self._entries.get(id)) and entry.text:
                    self._entries.move_to_end(id)
                    texts.append(entry.text)
            return ",".join(texts), self._losses

    def merge(self, name: str, token: str, stamp: int) -> None:
        """Takes in the token of a reply."""
        with self._lock:
            for id, text in _ENTRY.findall(token):
                entry = self._entries.setdefault(id, _Entry([], self._losses))
                self._entries.move_to_end(id)
                pairs = zip_longest(entry.positions, map(int, text.split(".")), fillvalue=0)
                entry.positions = [max(pair) for pair in pairs]
                if entry.text or stamp >= entry.born:
                    entry.text = f"{id}={'.'.join(map(str, entry.positions))}"
                if id != _CATALOG:
                    self._ids[name] = id
                    self._ids.move_to_end(name)
            while len(self._ids) > MAX_ENTRIES:
                self._ids.popitem(last=False)
            while len(self._entries) > MAX_ENTRIES:
                self._entries.popitem(last=False)
                self._losses += 1

    def forget(self) -> None:
        """After a write that failed. Its name may have been an alias of any collection."""
        with self._lock:
            self._entries.clear()
            self._losses += 1
