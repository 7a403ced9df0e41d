"""sixhop workload, checked with NumPy."""

import json
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

BASE = np.random.default_rng(0).normal(size=(1000, 24)).astype(np.float32)


def saved(path, distance=None, base=BASE):
    with h5py.File(path, "w") as file:
        file["train"] = base
        if distance:
            file.attrs["distance"] = distance
    return path


def loaded(path):
    with h5py.File(path) as file:
        return {name: file[name][:] for name in file} | dict(file.attrs)


def distances_to_base(queries, distance):
    queries, base = queries.astype(np.float64), BASE.astype(np.float64)
    if distance == "euclidean":
        return np.linalg.norm(queries[:, None] - base, axis=2)
    return 1 - queries @ (base / np.linalg.norm(base, axis=1, keepdims=True)).T


def collections(cli):
    return json.loads(cli("collection", "list", "--json").stdout)["collections"]


@pytest.mark.parametrize(
    ("name", "attribute", "flags", "distance"),
    [
        ("data-24-Euclidean.hdf5", None, [], "euclidean"),
        ("data-24-euclidean.hdf5", "angular", [], "angular"),
        ("data.hdf5", "euclidean", ["--distance", "angular"], "angular"),
    ],
)
def test_the_file_holds_queries_of_each_contrast(cli, tmp_path, name, attribute, flags, distance):
    first, second = (1.5, 1.1) if distance == "euclidean" else (2.4, 1.8)
    data, output = saved(tmp_path / name, attribute), tmp_path / "queries.hdf5"
    targets = ["--queries", f"18:{first}", "--queries", f"2:{second}"]
    cli("workload", "--dataset", data, "--output", output, *targets, "-k", 8, *flags)
    assert collections(cli) == []

    file = loaded(output)
    assert (file["distance"], file["k"]) == (distance, 8)
    assert len(np.unique(file["test"], axis=0)) == 20
    distances = distances_to_base(file["test"], distance)
    nearest = np.sort(distances)
    contrast = distances.mean(axis=1) / nearest[:, 7]
    np.testing.assert_allclose(contrast, [first] * 18 + [second] * 2, rtol=0.01)
    np.testing.assert_array_equal(file["neighbors"], distances.argsort()[:, :8])
    expected = {
        "distances": nearest[:, :8],
        "relative_contrast": contrast,
        "local_intrinsic_dimensionality": -1 / np.log(nearest[:, :8] / nearest[:, 7:8]).mean(1),
        "query_expansion": nearest[:, 15] / nearest[:, 7],
    }
    for key, values in expected.items():
        np.testing.assert_allclose(file[key], values, rtol=1e-3, err_msg=key)


def test_a_seed_reproduces_the_file_and_none_is_replaced_unasked(cli, tmp_path):
    data, output = saved(tmp_path / "a.h5", "euclidean"), tmp_path / "a-queries.hdf5"
    command = ["workload", "-d", data, "-q", "2:1.2", "1:1.4"]
    cli(*command, "--seed", 5)
    first = output.read_bytes()
    assert "--overwrite" in cli(*command, "--seed", 6, check=False).stderr
    assert "data set" in cli(*command, "--overwrite", "-o", data, check=False).stderr
    cli(*command, "--seed", 5, "--overwrite")
    assert output.read_bytes() == first
    cli(*command, "--seed", 6, "-o", tmp_path / "b.hdf5")
    assert not np.array_equal(loaded(output)["test"], loaded(tmp_path / "b.hdf5")["test"])


def test_stored_data_and_an_empirical_target(cli, tmp_path):
    output = tmp_path / "queries.hdf5"
    options = ["--m", 4, "--graph-threshold", 0, "--id-prefix", "é", "--wait"]
    options += ["--replicas", 1]  # Each has a graph of its own.
    cli("import", "docs", saved(tmp_path / "a.hdf5", "euclidean"), *options)
    cli("workload", "--collection", "docs", "-o", output, "-q", "1:1.3", "--empirical", "3:0.4")
    file = loaded(output)
    nearest = distances_to_base(file["test"], "euclidean").argmin(axis=1)
    assert [id.decode() for id in file["neighbors"][:, 0]] == [f"é{row}" for row in nearest]
    measured = json.loads(cli("hardness", "docs", output, "--json").stdout)["queries"]
    shares = [query["empirical"]["share"] for query in measured[1:]]
    np.testing.assert_allclose(shares, 0.4, rtol=0.1)
    np.testing.assert_allclose(file["empirical_hardness"], [np.nan, *shares], rtol=1e-6)


def test_a_target_out_of_reach_is_reported(cli, tmp_path):
    data = saved(tmp_path / "a.hdf5", "euclidean")
    command = ["workload", "-d", data, "-q", "2:1.3", "-q", "1:40"]
    done = cli(*command, check=False)
    assert done.returncode == 1
    assert "query 2 did not reach relative_contrast 40: its nearest miss is 1." in done.stderr
    assert (list(tmp_path.iterdir()), collections(cli)) == ([data], [])

    result = json.loads(cli(*command, "--skip-unreached", "--json").stdout)
    assert [target["reached"] for target in result["targets"]] == [2, 0]
    assert len(loaded(result["file"])["test"]) == 2


def test_refusals_leave_nothing_behind(cli, tmp_path):
    plain = saved(tmp_path / "plain.hdf5")
    zeros = saved(tmp_path / "zeros-angular.hdf5", base=np.vstack([BASE, np.zeros(24)]))
    dot = saved(tmp_path / "ip.hdf5", "ip")
    for arguments, words in [
        (["-d", plain, "-q", "1:2"], "give --distance"),
        (["-d", dot, "-q", "1:2"], "dot product"),
        (["-d", zeros, "-q", "1:2"], "row 1000"),
        (["-d", plain, "-q", "1:2", "--distance", "angular", "-k", 600], "lower k"),
        (["-d", plain, "-q", "10"], "COUNT:CONTRAST"),
        (["-d", plain, "-q", "1:0.9"], "above 1"),
        (["-d", plain, "-q", "200000:2"], "at most 100000"),
        (["-d", plain], "give --queries"),
        (["-q", "1:2"], "--dataset or --collection"),
    ]:
        done = cli("workload", *arguments, check=False)
        assert done.returncode != 0
        assert words in done.stderr
    assert (len(list(tmp_path.iterdir())), collections(cli)) == (3, [])


def test_ctrl_c_drops_the_temporary_collection(cli, bin_dir, server, tmp_path):
    data = saved(tmp_path / "a.hdf5", "euclidean")
    command = ["--address", server.address, "workload", "-d", data, "-q", "100000:1.2"]
    with subprocess.Popen([bin_dir / "sixhop", *command], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(c["point_count"] for c in collections(cli)):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert (list(tmp_path.iterdir()), collections(cli)) == ([data], [])
