"""sixhop backup, restore, verify and info, and the salvage of a damaged folder."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest

from sixhop import Client, SixhopError
from tests.e2e.server import eventually

ROWS = 3000
DIMENSION = 512  # Enough for a backup of several frames.


@pytest.fixture
def db(server):
    with Client(server.address) as client:
        yield client


@pytest.fixture
def docs(db):
    vectors = np.random.default_rng(1).standard_normal((ROWS, DIMENSION), np.float32)
    docs = db.create_collection("docs", DIMENSION, "cosine", m=8)
    docs.upsert(range(ROWS), vectors, [{"t": row % 7} for row in range(ROWS)])
    return docs


def contents(collection):
    return [(point.id, point.vector.tobytes(), point.payload) for point in collection.scroll()]


def names(db):
    return [info.name for info in db.list_collections()]


def start_cli(server, bin_dir, *arguments, **options):
    command = [bin_dir / "sixhop", "--address", server.address, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **options)


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0xFF
    path.write_bytes(data)


def largest_file(server, pattern):
    return max((server.data_dir / "rocksdb").glob(pattern), key=lambda path: path.stat().st_size)


def test_a_restored_collection_is_the_same_with_nothing_pending(cli, db, docs, tmp_path):
    docs.update(graph_threshold=0)
    docs.count({"t": 1})
    docs.wait_indexed()
    file = tmp_path / "docs.backup"
    saved = json.loads(cli("--json", "backup", "docs", file).stdout)
    assert (saved["point_count"], saved["bytes"]) == (ROWS, file.stat().st_size)

    restored = json.loads(cli("--json", "restore", "copy", file).stdout)
    assert restored == {"name": "copy", "point_count": ROWS, "pending_count": 0}
    copy = db.collection("copy")
    assert (copy.wait_indexed().m, contents(copy)) == (8, contents(docs))
    assert cli("verify", "copy").stdout == (
        "Checked 3,000 points, the links of 3,000 vectors and the index of 1 field. "
        "Nothing is wrong.\n"
    )
    assert "exists; use another name" in cli("restore", "copy", file, check=False).stderr

    piped = cli("backup", "docs", "-", text=False).stdout
    assert piped == file.read_bytes()
    assert (
        b"Restored 3,000 points as piped"
        in cli("restore", "piped", "-", input=piped, text=False).stdout
    )


def test_a_bad_file_is_refused_and_leaves_nothing(cli, db, docs, tmp_path):
    whole = cli("backup", "docs", "-", text=False).stdout
    file = tmp_path / "bad"
    for data, words in [
        (whole[:-1], "cut short"),
        (whole[:-5000] + bytes([whole[-5000] ^ 1]) + whole[-4999:], "fails its checksum"),
        (whole[:8] + b"\2" + whole[9:], "has format 2, but this server reads format 1"),
        (b'{"id": "a", "vector": [1]}\n', "not a Sixhop backup"),
        (b"", "is empty"),
    ]:
        file.write_bytes(data)
        done = cli("restore", "copy", file, check=False)
        assert (done.returncode, names(db)) == (1, ["docs"])
        assert words in done.stderr
    assert "missing: cannot open it" in cli("restore", "copy", "missing", check=False).stderr
    eventually(lambda: db.server_info().disk_bytes < 1.2 * len(whole))


@pytest.mark.parametrize("victim", ["server", "client"])
def test_a_kill_during_a_restore_leaves_nothing(server, bin_dir, cli, db, docs, victim):
    whole = cli("backup", "docs", "-", text=False).stdout
    with start_cli(server, bin_dir, "restore", "copy", "-", stdin=subprocess.PIPE) as restore:
        restore.stdin.write(whole[:-100])
        restore.stdin.flush()
        eventually(lambda: db.server_info().disk_bytes > 1.5 * len(whole))
        assert names(db) == ["docs"]
        if victim == "server":
            server.kill()
            server.start()
        restore.kill()
    eventually(lambda: db.server_info().disk_bytes < 1.2 * len(whole))
    assert names(db) == ["docs"]
    assert docs.count() == ROWS


def test_a_failed_backup_spares_the_older_one(server, bin_dir, cli, docs, tmp_path):
    file = tmp_path / "docs.backup"
    file.write_bytes(b"older")
    # The server stands still, so the signal finds the file unfinished.
    os.kill(server.pid, signal.SIGSTOP)
    with start_cli(server, bin_dir, "backup", "docs", file) as backup:
        eventually(lambda: len(list(tmp_path.iterdir())) == 2)
        backup.terminate()
    os.kill(server.pid, signal.SIGCONT)
    assert "does not exist" in cli("backup", "absent", file, check=False).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"older"]


def test_damage_is_reported_and_harms_no_other_collection(server, cli, db, docs, tmp_path):
    other = db.create_collection("other", 2, "l2")
    other.upsert(["a"], [[1, 2]])
    before = contents(docs)
    file = tmp_path / "docs.backup"
    cli("backup", "docs", file)
    server.restart()
    assert contents(docs) == before
    table = largest_file(server, "*.sst")
    flip_byte(table, table.stat().st_size * 7 // 8)

    checked = cli("verify", "docs", check=False)
    assert checked.returncode == 1
    assert "will not load after a restart" in checked.stderr
    assert "damaged" in cli("backup", "docs", file, check=False).stderr
    assert list(tmp_path.iterdir()) == [file]

    server.restart()
    with pytest.raises(SixhopError, match="damaged"):
        docs.count()
    (problem,) = json.loads(cli("--json", "verify", "docs", check=False).stdout)["problems"]
    assert "restore it from a backup" in problem
    other.upsert(["b"], [[3, 4]])
    assert other.search([0, 0]).ids == ["a", "b"]
    db.drop_collection("docs")
    cli("restore", "docs", file)
    assert contents(docs) == before


def test_salvage_keeps_the_writes_before_a_damaged_one(server, bin_dir, db):
    docs = db.create_collection("docs", 4096, "l2")
    for name in "abcde":
        docs.upsert([name], np.ones((1, 4096)))
    server.kill()
    log = largest_file(server, "*.log")
    flip_byte(log, log.stat().st_size // 2)
    with pytest.raises(RuntimeError, match="--salvage"):
        server.start()
    command = [bin_dir / "sixhop-server", "--data-dir", server.data_dir, "--salvage"]
    subprocess.run(command, check=True, capture_output=True)
    server.start()
    assert [point.id for point in docs.scroll()] == ["a", "b"]
    assert not docs.verify().problems


def test_info_describes_the_server(cli, docs):
    docs.wait_indexed()  # In a cluster, a write does not wait for a replica that is late.
    info = json.loads(cli("--json", "info").stdout)
    assert cli("--version").stdout.split() == ["sixhop", info["version"]]
    assert info["disk_bytes"] > ROWS * DIMENSION * 4
    assert ROWS * DIMENSION * 4 < info["buffer_bytes"] < info["max_buffer_bytes"]
