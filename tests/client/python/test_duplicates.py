"""The SDK's side of finding duplicates: pairs, groups, progress and files."""

import subprocess

import pytest

from sixhop import (
    AsyncClient,
    DuplicateGroup,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
)

PLACES = {"a": 0, "b": 0.5, "c": 1, "=d": 10, "e;=f": 10.1, "far": 20}


@pytest.fixture
def line(db):
    line = db.create_collection("line", 2, "l2")
    line.upsert(
        list(PLACES), [[x, 0] for x in PLACES.values()], [{"x": x} for x in PLACES.values()]
    )
    return line


@pytest.fixture
def other(db):
    other = db.create_collection("other", 2, "l2")
    other.upsert(["p", "q"], [[0.25, 0], [50, 0]])
    return other


def test_pairs_and_groups(line):
    seen = []
    pairs = sorted(line.find_duplicates(0.5, route="scan", progress=seen.append))
    assert pairs == [("=d", "e;=f", pytest.approx(0.1, 1e-4)), ("a", "b", 0.5), ("b", "c", 0.5)]
    assert (seen[-1].done, seen[-1].route, seen[-1].pair_count) == (1, "scan", 3)
    assert [pair[:2] for pair in line.find_duplicates(0.5, {"x": {"$lt": 1}})] == [("a", "b")]
    groups = line.find_duplicate_groups(0.5, progress=True)
    assert [group.ids for group in groups] == [["a", "b", "c"], ["=d", "e;=f"]]


async def test_between_two_collections(shared_server, line, other):
    assert sorted(line.find_duplicates(0.3, other=other)) == [("a", "p", 0.25), ("b", "p", 0.25)]
    async with AsyncClient(shared_server.address) as client:
        groups = client.collection("line").find_duplicate_groups(0.3, other="other")
        assert [group async for group in groups] == [DuplicateGroup(["a", "b"], ["p"])]


def test_pairs_that_are_left_out_are_announced(line):
    line.upsert(range(5), [[5, 5]] * 5)
    with pytest.warns(UserWarning, match="5 points lie in large sets"):
        assert len(list(line.find_duplicates(0, max_listed_copies=3))) == 4
    assert len(list(line.find_duplicates(0))) == 10


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("groups", [False, True])
@pytest.mark.parametrize("between", [False, True])
def test_files_equal_the_clis(
    bin_dir, shared_server, line, other, tmp_path, extension, groups, between
):
    ours, theirs = tmp_path / f"sdk.{extension}", tmp_path / f"cli.{extension}"
    totals = line.write_duplicates(ours, 0.5, groups=groups, other=other if between else None)
    assert (totals.group_count if groups else totals.pair_count) > 0
    command = [bin_dir / "sixhop", "--address", shared_server.address, "duplicates", "line"]
    command += ["--max-distance", "0.5", "--output", theirs]
    command += ["--groups"] * groups + ["--other", "other"] * between
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    assert sorted(ours.read_bytes().split(b"\n")) == sorted(theirs.read_bytes().split(b"\n"))


def test_refusals(db, line, tmp_path):
    with pytest.raises(FailedPreconditionError, match="dot"):
        next(db.create_collection("scores", 2, "dot").find_duplicates(0.1))
    with pytest.raises(InvalidArgumentError, match="route is 'fast'"):
        next(line.find_duplicates(0.1, route="fast"))
    with pytest.raises(NotFoundError):
        line.write_duplicates(tmp_path / "pairs.csv", 0.1, other="missing")
    assert not list(tmp_path.iterdir())
