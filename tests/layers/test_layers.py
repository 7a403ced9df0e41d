"""Holds the include lines of the C++ sources to the layers of docs/architecture.md."""

import posixpath
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# What each layer may include beside itself.
LAYERS = {
    "core": set(),
    "storage": {"core", "rocksdb", "rdkafka"},
    "server": {"core", "proto", "grpc", "protobuf"},
    "client": {"proto", "grpc", "protobuf"},
}
# The one file that joins storage to core.
JOINS_STORAGE = "server/main.cc"
# A folder of core may include those in later groups.
CORE_ORDER = [
    {"cluster"},
    {"engine"},
    {"diagnostics"},
    {"search"},
    {"hnsw", "lsh", "filter"},
    {"vectors"},
    {"simd"},
    {"model"},
    {"base"},
]
CORE_RANK = {folder: rank for rank, group in enumerate(CORE_ORDER) for folder in group}
# By the start of an include's path. Other headers belong to libraries that any layer may use.
OWNERS = {
    **{f"{folder}/": folder for folder in [*LAYERS, "tests", "bench"]},
    "sixhop/": "proto",
    "grpc": "grpc",
    "google/protobuf/": "protobuf",
    "rocksdb/": "rocksdb",
    "librdkafka/": "rdkafka",
}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def is_allowed(source, header):
    if header != posixpath.normpath(header) or header.startswith(("../", "/")):
        return False
    layer, folder = source.split("/")[:2]
    owner = next((name for start, name in OWNERS.items() if header.startswith(start)), None)
    if layer == owner == "core":
        other = header.split("/")[1]
        known = folder in CORE_RANK and other in CORE_RANK
        return known and (folder == other or CORE_RANK[folder] < CORE_RANK[other])
    return owner in {None, layer, *LAYERS[layer]} or (source, owner) == (JOINS_STORAGE, "storage")


def sources(root, layer):
    return sorted(path for path in (root / layer).rglob("*") if path.suffix in {".h", ".cc"})


def violations(root, layer):
    return [
        f"{source} includes {header}"
        for path in sources(root, layer)
        for source in [path.relative_to(root).as_posix()]
        for header in INCLUDE.findall(path.read_text(encoding="utf-8"))
        if not is_allowed(source, header)
    ]


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_includes_only_what_it_may(layer):
    assert sources(ROOT, layer)
    assert violations(ROOT, layer) == []


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("core/engine/a.cc", "core/base/status.h", True),
        ("core/hnsw/a.h", "core/hnsw/graph.h", True),
        ("core/base/a.h", "absl/status/status.h", True),
        ("server/main.cc", "storage/rocks_store.h", True),
        ("client/cli/a.cc", "sixhop/v1/point.pb.h", True),
        ("core/model/a.h", "core/simd/kernels.h", False),
        ("core/hnsw/a.cc", "core/filter/filter.h", False),
        ("core/unlisted/a.cc", "core/base/status.h", False),
        ("core/base/a.cc", "../engine/engine.h", False),
        ("core/base/a.cc", "core/base/../engine/engine.h", False),
        ("core/engine/a.cc", "rocksdb/db.h", False),
        ("core/engine/a.cc", "grpcpp/grpcpp.h", False),
        ("core/engine/a.cc", "google/protobuf/arena.h", False),
        ("core/engine/a.cc", "sixhop/v1/point.pb.h", False),
        ("core/engine/a.cc", "storage/codec.h", False),
        ("core/engine/a.cc", "tests/support/gate.h", False),
        ("storage/a.cc", "sixhop/v1/point.pb.h", False),
        ("storage/a.cc", "server/config.h", False),
        ("server/a.cc", "storage/rocks_store.h", False),
        ("server/main.cc", "rocksdb/db.h", False),
        ("server/main.cc", "librdkafka/rdkafka.h", False),
        ("core/engine/a.cc", "librdkafka/rdkafka.h", False),
        ("server/a.cc", "client/cpp/client.h", False),
        ("client/cli/formats/a.h", "core/base/status.h", False),
    ],
)
def test_the_scan_tells_a_violation(tmp_path, source, header, allowed):
    path = tmp_path / source
    path.parent.mkdir(parents=True)
    path.write_text(f'#include <vector>\n\n#include "{header}"\n  # include <{header}>\n')
    expected = [] if allowed else [f"{source} includes {header}"] * 2
    assert violations(tmp_path, source.split("/")[0]) == expected
