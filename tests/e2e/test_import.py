"""What sixhop import and export do with a collection. Formats have their own tests."""

import json
import re
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

# Rows this wide fill several requests while there are still few of them.
WIDE = 1024
MANY = 3000


def vectors(rows, dimension=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, dimension)).astype(np.float32)


def saved(path, array):
    np.save(path, array)
    return path


def count(cli, name="docs"):
    return int(cli("count", name).stdout)


def get(cli, point_id, name="docs"):
    return json.loads(cli("get", name, point_id, "--json").stdout)["points"][0]


def vector_of(cli, point_id):
    return np.array(get(cli, point_id)["vector"], np.float32)


def imported(cli, *arguments, **options):
    result = json.loads(cli("import", "docs", *arguments, "--json", **options).stdout)
    return result["imported"], result["already_present"]


def refusal(cli, *arguments, **options):
    done = cli("import", "docs", *arguments, check=False, **options)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def rows_that_went_in(message):
    return int(re.search(r"([\d,]+) rows? went in", message)[1].replace(",", ""))


def half_imported(cli, bin_dir, server, data):
    """An import from a pipe that has been given half of `data`, and has stored some of it."""
    cli("collection", "create", "docs", "--dimension", WIDE, "--metric", "l2")
    command = [bin_dir / "sixhop", "--address", server.address, "import", "docs", "-"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdin.write(data[: len(data) // 2])
    process.stdin.flush()
    while count(cli) == 0 and process.poll() is None:
        time.sleep(0.01)
    return process


def test_the_metric_is_never_guessed_nor_contradicted(cli, tmp_path):
    path = saved(tmp_path / "a.npy", vectors(5))
    assert "--metric" in refusal(cli, path)
    assert "absent.npy" in refusal(cli, tmp_path / "absent.npy", "--metric", "l2")
    assert cli("collection", "describe", "docs", check=False).returncode == 1

    assert imported(cli, path, "--metric", "dot", "--m", 8, "--wait") == (5, 0)
    info = json.loads(cli("collection", "describe", "docs", "--json").stdout)
    assert (info["dimension"], info["metric"], info["m"]) == (4, "dot", 8)
    assert "exists with metric dot" in refusal(cli, path, "--metric", "l2", "--id-prefix", "x")
    assert "exists with dimension 4" in refusal(cli, path, "--dimension", 5)
    message = refusal(cli, saved(tmp_path / "b.npy", vectors(6, 2)), "--id-prefix", "x")
    assert re.search(r"b\.npy.* 2\b.* 4\b", message)
    assert count(cli) == 5


def test_a_file_may_state_the_metric(cli, tmp_path):
    path = tmp_path / "a.hdf5"
    with h5py.File(path, "w") as file:
        file["train"] = vectors(5)
        file.attrs["distance"] = "angular"
    assert "dimension 4 and metric cosine" in cli("import", "docs", path).stderr
    assert np.array_equal(vector_of(cli, 4), vectors(5)[4])
    assert "states metric cosine" in cli("import", "other", path, "--metric", "l2").stderr
    assert json.loads(cli("collection", "describe", "other", "--json").stdout)["metric"] == "l2"


def test_a_second_file_without_ids_never_replaces_the_first(cli, tmp_path):
    first, second = vectors(100, WIDE), vectors(MANY, WIDE, seed=1)
    imported(cli, saved(tmp_path / "a.npy", first), "--metric", "l2")
    path = saved(tmp_path / "b.npy", second)
    message = refusal(cli, path)
    assert re.search(r"b\.npy, row 0: .*--id-prefix.*--overwrite", message)
    assert (rows_that_went_in(message), count(cli)) == (0, 100)
    assert np.array_equal(vector_of(cli, 0), first[0])

    assert imported(cli, path, "--id-prefix", "b-") == (MANY, 0)
    assert np.array_equal(vector_of(cli, f"b-{MANY - 1}"), second[-1])
    assert np.array_equal(vector_of(cli, 99), first[99])
    assert imported(cli, path, "--overwrite") == (MANY, 0)
    assert np.array_equal(vector_of(cli, 99), second[99])


def test_running_again_adds_what_is_missing_and_finds_one_changed_bit(cli, tmp_path):
    data = vectors(MANY, WIDE)
    path = saved(tmp_path / "a.npy", data)
    imported(cli, path, "--metric", "l2")
    assert imported(cli, path) == (0, MANY)
    cli("delete", "docs", 0, 1700, MANY - 1)
    assert imported(cli, path) == (3, MANY - 3)
    assert np.array_equal(vector_of(cli, 1700), data[1700])

    data.view(np.uint32)[2500, -1] ^= 1
    assert "a.npy, row 2500: " in refusal(cli, saved(path, data))


def test_rows_without_ids_that_differ_only_in_payload_clash(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('vector,lang\n"[1,2]",en\n"[3,4]",de\n')
    imported(cli, path, "--metric", "l2")
    assert imported(cli, path) == (0, 2)
    path.write_text('vector,lang\n"[1,2]",en\n"[3,4]",fr\n')
    assert "a.csv, line 3: " in refusal(cli, path)
    assert get(cli, 1)["payload"] == {"lang": "de"}


def test_a_data_frames_index_does_not_pass_for_ids(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(",0,1\n0,1.5,2.5\n1,3.5,4.5\n")
    imported(cli, path, "--metric", "l2")
    path.write_text(",0,1\n0,9.5,2.5\n1,3.5,4.5\n")
    assert "--id-prefix" in refusal(cli, path)
    path.write_text("id,0,1\n0,9.5,2.5\n1,3.5,4.5\n")
    assert imported(cli, path) == (2, 0)


def test_of_a_repeated_id_the_last_row_wins(cli, tmp_path):
    data = vectors(MANY, WIDE)
    side = tmp_path / "ids.txt"
    side.write_text("".join(f"p{row % 7}\n" for row in range(MANY)))
    path = saved(tmp_path / "a.npy", data)
    assert imported(cli, path, "--metric", "l2", "--side-file", side) == (MANY, 0)
    assert count(cli) == 7
    for row in range(MANY - 7, MANY):
        assert np.array_equal(vector_of(cli, f"p{row % 7}"), data[row])


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "nan"), (0, "zero"), (1e30, "overflow")])
def test_a_bad_row_is_named_with_the_true_count(cli, tmp_path, value, cause):
    data = vectors(MANY, WIDE)
    data[1234] = value
    path = saved(tmp_path / "a.npy", data)
    message = refusal(cli, path, "--metric", "cosine")
    assert "a.npy, row 1234" in message
    assert cause in message.lower()
    went_in = rows_that_went_in(message)
    assert 0 < went_in == count(cli)

    data[1234] = 1
    assert imported(cli, saved(path, data)) == (MANY - went_in, went_in)


def test_the_servers_refusal_names_the_line(cli, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": "a", "vector": [1, 2]}\n\n\n{"id": "b", "vector": [0, 0]}\n')
    message = refusal(cli, path, "--metric", "cosine")
    assert 'a.jsonl, line 4 (id "b"): ' in message
    assert rows_that_went_in(message) == count(cli) == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_import_can_be_run_again(cli, bin_dir, server, tmp_path, stop):
    path = saved(tmp_path / "a.npy", vectors(MANY, WIDE))
    with half_imported(cli, bin_dir, server, path.read_bytes()) as process:
        process.send_signal(stop)
        message = process.communicate()[1].decode()
    assert process.returncode == -stop
    if stop == signal.SIGINT:
        assert 0 < rows_that_went_in(message) == count(cli) < MANY
    assert sum(imported(cli, path)) == count(cli) == MANY


def test_after_a_lost_server_the_count_is_a_lower_bound(cli, bin_dir, server, tmp_path):
    data = saved(tmp_path / "a.npy", vectors(MANY, WIDE)).read_bytes()
    with half_imported(cli, bin_dir, server, data) as process:
        server.kill()
        message = process.communicate(data[len(data) // 2 :])[1].decode()
    assert process.returncode == 1
    assert "At least" in message
    server.restart()
    assert rows_that_went_in(message) <= count(cli)
    assert sum(imported(cli, tmp_path / "a.npy")) == count(cli) == MANY


def test_column_flags_reach_the_reader(cli, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("sku|x|y|price|note\n007|1,5|2|9|n\n")
    flags = "--format csv --delimiter | --decimal , --header --id-column sku --vector-columns x,y"
    imported(cli, path, *flags.split(), "--payload-columns", "price", "--metric", "l2")
    assert get(cli, "007") == {"id": "007", "vector": [1.5, 2], "payload": {"price": 9}}
    imported(cli, path, *flags.split(), "--no-payload", "--id-prefix", "p")
    assert get(cli, "p007")["payload"] is None


@pytest.mark.parametrize("name", ["out.jsonl", "out.npy"])
def test_export_then_import_gives_the_same_points(cli, tmp_path, name):
    # Every exponent that the limit on a vector's length allows, subnormals included.
    bits = np.random.default_rng(2).integers(0, 2**32, (MANY, 400), np.uint32) & 0xBFFFFFFF
    imported(cli, saved(tmp_path / "a.npy", bits.view(np.float32)), "--metric", "l2")
    payload = '{ "id":1.50,\n"n": 9007199254740993, "s": "\\u00e9é" }'
    cli("upsert", "docs", '007\n"é', "--vector", "-0.0," * 399 + "1e-45", "--payload", payload)
    cli("upsert", "docs", " no vector", "--payload", "{}")
    cli("upsert", "docs", "nothing")

    result = json.loads(cli("export", "docs", tmp_path / name, "--json").stdout)
    assert result["exported"] == MANY + 3
    cli("import", "copy", tmp_path / name, "--metric", "l2")
    original, copy = (cli("scroll", n, "--with-vectors", "--json").stdout for n in ("docs", "copy"))
    same = original == copy  # Spares pytest a diff of megabytes.
    assert same
    assert payload in copy
    assert vector_of(cli, 9).tobytes() == bits[9].tobytes()


def test_export_to_a_pipe_with_a_filter(cli):
    cli("collection", "create", "docs", "--dimension", 1, "--metric", "l2")
    for name in "ab":
        cli("upsert", "docs", name, "--vector", 1, "--payload", json.dumps({"name": name}))
    done = cli("export", "docs", "-", "--filter", '{"name": "b"}')
    assert json.loads(done.stdout) == {"id": "b", "vector": [1], "payload": {"name": "b"}}


@pytest.mark.parametrize("name", ["out.jsonl", "out.npy"])
def test_a_failed_export_leaves_the_old_file_and_nothing_else(cli, tmp_path, name):
    cli("collection", "create", "docs", "--dimension", 1, "--metric", "l2")
    path = tmp_path / name
    path.write_text("old")
    assert cli("export", "docs", path, "--filter", '{"$bad": 1}', check=False).returncode == 1
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("rows", [3, MANY])
def test_a_closing_row_of_totals_is_left_out_and_reported(cli, tmp_path, rows):
    matrix = vectors(rows, 200)
    lines = ["," + ",".join(map(str, range(200)))]
    for label, vector in [*enumerate(matrix), ("Total", matrix.sum(axis=0))]:
        lines.append(f"{label}," + ",".join(f"{value:.3f}" for value in vector))
    file = tmp_path / "sheet.csv"
    file.write_text("\n".join(lines))
    done = cli("import", "docs", file, "--metric", "l2")
    assert done.stderr.count(f"line {rows + 2} is a row of totals") == 1
    assert count(cli) == rows
    assert imported(cli, file) == (0, rows)
