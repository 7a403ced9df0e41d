"""Sixhop's variants and the peer libraries by name: built, swept and loaded."""

from collections.abc import Iterable
from contextlib import ExitStack, closing

from bench.datasets import Dataset
from bench.indexes import peer, sixhop
from bench.indexes.peer import PeerIndex
from bench.indexes.sixhop import Sixhop
from bench.libraries import PEERS
from bench.settings import Settings, progress
from bench.sweeps import HEADLINE, Contender, Goal, Sweep, cached_sweeps, sweep
from bench.truth import K

GOALS = (Goal(K, 0.90), HEADLINE, Goal(K, 0.99), Goal(100, 0.95))
TITLES = sixhop.TITLES | {name: each.title for name, each in PEERS.items()}


def open_index(name: str, data: Dataset, settings: Settings) -> Sixhop | PeerIndex:
    return PeerIndex(name, data) if name in PEERS else Sixhop(name, data, settings)


def prepare(name: str, data: Dataset, settings: Settings) -> dict[int, Sweep]:
    """Builds and sweeps an index, as far as the cache lacks that."""
    if name in PEERS:
        peer.build(name, data, settings.rebuild_peers)
        folder, stamp = peer.folder_of(name, data), PEERS[name].version
    else:
        folder, stamp = sixhop.data_dir(name, data, settings).parent, sixhop.stamp(settings)

    def make() -> dict[int, Sweep]:
        progress(f"  Sweeping {TITLES[name]}")
        with closing(open_index(name, data, settings)) as index:
            index.wait()
            highest = {goal.k: goal for goal in sorted(GOALS)}
            return {k: sweep(index, data, goal) for k, goal in highest.items()}

    return cached_sweeps(folder / f"{name}-sweeps.json", stamp, make)


def load(
    names: Iterable[str], data: Dataset, settings: Settings, stack: ExitStack
) -> dict[str, Contender]:
    """Loads the indexes side by side. They close with `stack`."""
    sweeps = {name: prepare(name, data, settings) for name in names}
    indexes = {n: stack.enter_context(closing(open_index(n, data, settings))) for n in sweeps}
    contenders = {}
    for name, index in indexes.items():
        index.wait()
        if isinstance(index, Sixhop):
            contenders[name] = Contender(index, sweeps[name], spare_steps=sixhop.SPARE_STEPS)
        else:
            credit = index.call_seconds if PEERS[name].credited else None
            contenders[name] = Contender(index, sweeps[name], credit)
    return contenders
