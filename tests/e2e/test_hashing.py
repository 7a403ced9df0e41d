"""`sixhop sketch` and `sixhop duplicates`, against a real server."""

import csv
import json
import re
import signal
import subprocess

import numpy as np
import pytest

from sixhop import Client
from tests.docs import pages
from tests.e2e.test_cli import as_json, error_of


@pytest.fixture
def client(server):
    with Client(server.address) as client:
        yield client


@pytest.fixture(scope="module")
def documented():
    """The construction as docs/duplicates.md gives it."""
    names = {}
    exec(pages.code("docs/duplicates.md", "python", "def sketch("), names)
    return lambda vector, bits, seed=0: names["sketch"](vector, bits, seed).hex()


def sketches(cli, *arguments, **options):
    rows = as_json(cli, "sketch", *arguments, **options)["sketches"]
    return {row["id"]: row["sketch"] for row in rows}


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def test_every_source_gives_the_documented_bits(cli, client, documented, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
    rows = [dict(enumerate(row.tolist())) for row in vectors]
    expected = {str(i): documented(row, 70, 9) for i, row in enumerate(rows)}
    flags = ("--bits", 70, "--seed", 9)
    client.create_collection("docs", 5, "dot").upsert(list(expected), vectors)
    assert sketches(cli, "docs", *flags) == expected
    assert list(sketches(cli, "docs", *flags, "--filter", '{"$id": "1"}')) == ["1"]
    np.save(tmp_path / "vectors.npy", vectors)
    assert sketches(cli, "--input", tmp_path / "vectors.npy", *flags) == expected
    assert sketches(cli, "--vector", vectors[0].tolist(), *flags) == {"0": expected["0"]}
    lines = [" ".join(f"{i}:{x}" for i, x in reversed(row.items())) for row in rows]
    assert sketches(cli, "--vector", lines[0], *flags) == {"0": expected["0"]}
    assert sketches(cli, "--sparse-input", "-", *flags, input="\n".join(lines)) == expected


def test_sparse_files_as_people_save_them(cli, documented, tmp_path):
    file = tmp_path / "ratings.txt"
    file.write_bytes(b"\xef\xbb\xbf# users\r\nann\t4294967295:4.5, 7:1\r\n\r\nbob\r\n")
    cli("sketch", "--bits", 16, "--sparse-input", file, "--output", tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv") == [
        ["id", "sketch"],
        ["ann", documented({7: 1, 2**32 - 1: 4.5}, 16)],
        ["bob", "0000"],
    ]
    for line, cause in [
        ("a 4294967296:1", "0 to 4294967295"),
        ("1,31,2.5", "INDEX:VALUE"),
        ("a 1:nan", "nan"),
        ("a 5:1 5:2", "index 5 comes twice"),
    ]:
        file.write_text(f"good 1:1\n{line}\n")
        message = error_of(cli, "sketch", "--bits", 8, "--sparse-input", file)["message"]
        assert "line 2" in message
        assert cause in message


def test_pairs_and_groups_in_every_format(cli, client, tmp_path):
    ids = ["=1+1", 'a,"b"', "-7", "far"]
    docs = client.create_collection("docs", 1, "l2")
    docs.upsert(ids, [[0], [0.5], [1.25], [9]])
    client.create_collection("more", 1, "l2").upsert(["@x"], [[9.5]])
    command = ("duplicates", "docs", "--max-distance", 1)

    found = as_json(cli, *command)
    pairs = sorted(tuple(pair.values()) for pair in found["pairs"])
    assert pairs == [("-7", 'a,"b"', 0.75), ("=1+1", 'a,"b"', 0.5)]
    assert (found["route"], found["pair_count"]) == ("scan", 2)
    table = cli(*command, "--route", "hash")
    assert table.stdout.split()[:3] == ["FIRST_ID", "SECOND_ID", "DISTANCE"]
    assert re.search(r"Found 2 pairs among 4 vectors .* by hashing", table.stderr)
    lines = cli(*command, "--groups", "--output", "-").stdout.splitlines()
    assert [json.loads(line) for line in lines] == [{"ids": ["-7", "=1+1", 'a,"b"']}]

    cli(*command, "--output", tmp_path / "pairs.CSV")
    header, *rows = read_csv(tmp_path / "pairs.CSV")
    assert header == ["first_id", "second_id", "distance"]
    assert sorted(rows) == [["'=1+1", 'a,"b"', "0.5"], ["-7", 'a,"b"', "0.75"]]
    cli(*command, "--groups", "--other", "more", "--output", tmp_path / "groups.csv")
    assert read_csv(tmp_path / "groups.csv") == [
        ["group", "id", "other_id"],
        ["0", "far", ""],
        ["0", "", "'@x"],
    ]
    docs.write_duplicates(tmp_path / "sdk.csv", 1, groups=True, other="more")
    assert (tmp_path / "sdk.csv").read_bytes() == (tmp_path / "groups.csv").read_bytes()


def test_a_large_set_of_copies_is_one_group_across_replies(cli, client):
    ids = [f"{i:0500}" for i in range(2_500)]
    client.create_collection("docs", 1, "l2").upsert(ids, np.ones((len(ids), 1)))
    command = ("duplicates", "docs", "--max-distance", 0)
    assert as_json(cli, *command, "--groups")["groups"] == [{"ids": ids}]
    folded = cli(*command, "--format", "jsonl")
    assert len(folded.stdout.splitlines()) == len(ids) - 1
    assert "2,500 points lie in large sets" in folded.stderr


def test_an_interrupt_cancels_the_call_and_leaves_no_file(server, client, bin_dir, tmp_path):
    docs = client.create_collection("docs", 2, "l2", graph_threshold=10**6)
    docs.upsert([str(i) for i in range(20_000)], np.random.default_rng(0).random((20_000, 2)))
    command = [bin_dir / "sixhop", "--address", server.address, "duplicates", "docs"]
    command += ["--max-distance", "9"]
    with subprocess.Popen([*command, "--output", tmp_path / "pairs.csv"]) as process:
        # Its 200 million pairs are far from written when the first arrive.
        while process.poll() is None and not any(f.stat().st_size for f in tmp_path.iterdir()):
            assert docs.search([0, 0], k=1).ids
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert list(tmp_path.iterdir()) == []


def test_refusals_name_the_cause(cli, client, tmp_path):
    client.create_collection("dots", 1, "dot")
    client.create_collection("docs", 1, "l2")
    for arguments, cause in [
        (("duplicates", "dots", "--max-distance", 1), "dot, which is no distance"),
        (("duplicates", "docs", "--max-distance", 1, "--other", "none"), "none"),
        (("duplicates", "docs", "--max-distance", 1, "--other-filter", "{}"), "other_collection"),
        (("duplicates", "docs", "--max-distance", 1, "--output", tmp_path / "a.txt"), ".jsonl"),
        (("sketch", "docs", "--bits", 4097), "1 to 4096"),
        (("sketch", "docs", "--bits", 8, "--vector", "1"), "give one of"),
        (("sketch", "--bits", 8, "--vector", "1", "--filter", "{}"), "--filter"),
    ]:
        assert cause in error_of(cli, *arguments)["message"]
