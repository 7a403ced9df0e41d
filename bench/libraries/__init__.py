"""The peer libraries: one module each, with a class `Adapter` that extends `Library`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.metadata import distributions, version
from pathlib import Path

from bench.indexes import Answers
from bench.truth import Vectors
from tests.e2e.server import ROOT

VSAG_ENVIRONMENT = ROOT / "build/vsag"


class Library(ABC):
    """An index of a library in `folder`. The variant names its storage, if there is a choice."""

    def __init__(self, folder: Path, dimension: int, variant: str) -> None:
        self.folder = folder
        self.file = str(folder / "index.bin")
        self.dimension = dimension
        self.variant = variant

    @abstractmethod
    def build(self, base: Vectors) -> None:
        """Indexes the vectors on all cores, under their row numbers."""

    @abstractmethod
    def save(self) -> None:
        """Leaves what was built in the folder."""

    @abstractmethod
    def load(self) -> None:
        """Reads what was saved, for searching."""

    @abstractmethod
    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        """Answers the queries on one thread."""


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    module: str
    variant: str = ""
    updatable: bool = True
    # Whether each query passes through Python, whose cost is then measured and taken off.
    credited: bool = False
    # The peer whose graph this one uses too.
    graph_of: str = ""
    # Where the package is installed, if not beside the others.
    environment: Path | None = None

    @property
    def version(self) -> str:
        if self.environment is None:
            return f"{self.package} {version(self.package)}"
        folders = [str(path) for path in self.environment.glob("lib/*/site-packages")]
        found, *_ = distributions(name=self.package, path=folders)
        return f"{self.package} {found.version}"


PEERS = {
    "hnswlib": Peer("hnswlib", "hnswlib", "hnswlib"),
    "usearch": Peer("USearch", "usearch", "usearch"),
    "rabitq-hnsw": Peer("RaBitQ HNSW", "rabitqlib", "rabitq_hnsw", "8"),
    "zvec": Peer("zvec 8-bit", "zvec", "zvec", "8", credited=True),
    "zvec-refined": Peer(
        "zvec 8-bit, refined", "zvec", "zvec", "8 refined", credited=True, graph_of="zvec"
    ),
    "zvec-4": Peer("zvec 4-bit, refined", "zvec", "zvec", "4 refined", credited=True),
    "vsag": Peer(
        "VSAG", "pyvsag", "vsag", "sq8_uniform", credited=True, environment=VSAG_ENVIRONMENT
    ),
    "qdrant": Peer("Qdrant", "qdrant-edge-py", "qdrant", credited=True),
    "faiss": Peer("Faiss flat", "faiss-cpu", "faiss", "flat", updatable=False),
    "faiss-sq8": Peer("Faiss SQ8", "faiss-cpu", "faiss", "sq8", updatable=False, graph_of="faiss"),
    "symphonyqg": Peer("SymphonyQG raw", "rabitqlib", "symphonyqg", "32", updatable=False),
    "symphonyqg-8": Peer("SymphonyQG 8-bit", "rabitqlib", "symphonyqg", "8", updatable=False),
    "symphonyqg-4": Peer("SymphonyQG 4-bit", "rabitqlib", "symphonyqg", "4", updatable=False),
}
