"""The benchmarks' own arithmetic, on indexes that only pretend to search."""

import h5py
import numpy as np
import pytest

from bench import datasets
from bench.report import Report
from bench.sweeps import Contender, Goal, cached_sweeps, measure, sweep
from bench.timing import bracket, interpolate
from bench.truth import NO_ROW, K


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "CACHE", tmp_path / "cache")


def write_hdf5(path, distance, **matrices):
    with h5py.File(path, "w") as file:
        file.attrs["distance"] = distance
        file.update(matrices)
    return str(path)


def random_rows(count, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, 8)) * rng.uniform(0.1, 10, size=(count, 1))


@pytest.fixture
def data(tmp_path):
    train, test = random_rows(300, 0), random_rows(20, 1)
    return datasets.load(write_hdf5(tmp_path / "set.hdf5", "euclidean", train=train, test=test))


class Pretender:
    """Finds `effort` of the true neighbours, up to a ceiling, in `effort` seconds a query."""

    def __init__(self, data, ceiling=K):
        self.data, self.ceiling = data, ceiling

    def efforts(self, k):
        return range(2, 100, 2)

    def search(self, queries, k, effort):
        found = self.data.neighbors[:, :k].copy()
        found[:, min(effort, self.ceiling) :] = NO_ROW
        return found, effort * len(queries)


def test_speed_is_interpolated_on_a_log_scale():
    assert bracket([0.8, 0.9, 0.98], 0.94) == (1, 2)
    assert interpolate((0.9, 400), (0.98, 100), 0.94) == pytest.approx(200)


def test_an_index_that_starts_above_a_recall_counts_with_its_first_setting():
    assert bracket([0.97, 0.99], 0.95) == (0, 0)
    assert interpolate((0.97, 400), (0.97, 400), 0.95) == 400


def test_a_recall_that_is_not_reached_has_no_speed(data):
    index, goals = Pretender(data, ceiling=6), [Goal(K, 0.5), Goal(K, 0.9)]
    steps = sweep(index, data, goals[-1])
    assert [effort for effort, _ in steps] == [2, 4, 6, 8, 10, 12]
    speeds = measure({"low": Contender(index, {K: steps})}, data, goals)["low"]
    assert speeds.at_goal == {"recall 0.50": pytest.approx((4 * 6) ** -0.5)}


@pytest.mark.parametrize(("call_seconds", "counted_seconds"), [(1, 9), (50, 5)])
def test_a_peer_is_credited_with_its_calls_up_to_half_its_time(data, call_seconds, counted_seconds):
    index, goal = Pretender(data), Goal(K, 1)
    peer = Contender(index, {K: sweep(index, data, goal)}, lambda q: call_seconds * len(q))
    speeds = measure({"peer": peer}, data, [goal])["peer"]
    assert speeds.at_goal[str(goal)] == pytest.approx(1 / counted_seconds)


def test_the_recall_of_the_timed_passes_counts(data):
    stale = {K: [(2, 0.3), (4, 0.5)]}
    contender = Contender(Pretender(data), stale, spare_steps=1)
    speeds = measure({"moved": contender}, data, [Goal(K, 0.5)])["moved"]
    assert speeds.at_goal == {"recall 0.50": pytest.approx((4 * 6) ** -0.5)}


def test_sweeps_are_kept_until_their_stamp_changes(tmp_path):
    file = tmp_path / "sweeps.json"
    assert cached_sweeps(file, "1.0", lambda: {K: [(10, 0.5)]}) == {K: [(10, 0.5)]}
    assert cached_sweeps(file, "1.0", lambda: {K: [(10, 0.6)]}) == {K: [(10, 0.5)]}
    assert cached_sweeps(file, "1.1", lambda: {K: [(10, 0.7)]}) == {K: [(10, 0.7)]}


def test_ratios_are_checked_by_their_geometric_mean():
    report = Report()
    report.mean_at_least("Speed", 2.1, [1, 4])
    assert [(check.measured, check.met) for check in report.checks] == [("2.00x", False)]


def test_an_angular_file_has_the_neighbours_by_angle(tmp_path):
    train, test = random_rows(300, 0), random_rows(20, 1)
    data = datasets.load(write_hdf5(tmp_path / "a.hdf5", "angular", train=train, test=test))
    cosines = test @ train.T / np.linalg.norm(train, axis=1)
    assert data.title == "a 300 x 8"
    assert (data.neighbors[:, :K] == (-cosines).argsort()[:, :K]).all()


def test_a_changed_file_is_read_again(data):
    write_hdf5(data.name, "euclidean", train=random_rows(200, 2), test=random_rows(20, 3))
    assert datasets.load(data.name).rows == 200


@pytest.mark.parametrize(
    ("distance", "names", "message"),
    [("jaccard", ["train", "test"], "'jaccard'"), ("euclidean", ["train"], "no matrix 'test'")],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, distance, names, message):
    name = write_hdf5(tmp_path / "x.hdf5", distance, **dict.fromkeys(names, random_rows(5, 0)))
    with pytest.raises(SystemExit, match=message):
        datasets.load(name)
