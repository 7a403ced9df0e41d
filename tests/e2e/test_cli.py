"""The CLI's commands on collections and points, against a real server."""

import json

import numpy as np
import pytest


def as_json(cli, *arguments, **options):
    return json.loads(cli("--json", *arguments, **options).stdout)


def error_of(cli, *arguments, **options):
    done = cli(*arguments, "--json", check=False, **options)
    assert done.returncode != 0
    assert done.stdout == ""
    return json.loads(done.stderr)["error"]


def ids(found):
    return [point["id"] for point in found]


@pytest.fixture
def docs(cli):
    """Four points on a line, at 0, 1, 3 and 7."""
    rows = [
        {"id": name, "vector": [x, 0], "payload": {"x": x}}
        for name, x in zip("abcd", [0, 1, 3, 7], strict=True)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    cli("import", "docs", "-", "--format", "jsonl", "--metric", "l2", input=lines)


def test_health(cli, server):
    assert server.address in cli("health").stdout
    assert as_json(cli, "health") == {"status": "SERVING"}
    server.stop()
    error = error_of(cli, "health")
    assert error["code"] == "UNAVAILABLE"
    assert f"no server answers at {server.address}" in error["message"]


def test_life_of_a_collection(cli):
    assert as_json(cli, "collection", "list") == {"collections": []}
    cli("collection", "create", "docs", "--dimension", "010", "--metric", "Cosine", "--m", 8)
    cli("collection", "update", "docs", "--ef-construction", 64, "--graph-threshold", 0)
    info = as_json(cli, "collection", "describe", "docs")
    settings = ["dimension", "metric", "m", "ef_construction", "graph_threshold"]
    assert [info[key] for key in settings] == [10, "cosine", 8, 64, 0]
    assert ["metric", "cosine"] in map(
        str.split, cli("collection", "describe", "docs").stdout.splitlines()
    )
    header, row = cli("collection", "list").stdout.splitlines()
    assert row.split()[:3] == ["docs", "10", "cosine"]
    assert header.index("METRIC") == row.index("cosine")

    again = error_of(cli, "collection", "create", "docs", "--dimension", 2, "--metric", "l2")
    assert again["code"] == "ALREADY_EXISTS"
    assert error_of(cli, "collection", "update", "docs")["code"] == "INVALID_ARGUMENT"
    assert "--yes" in error_of(cli, "collection", "drop", "docs", input="y\n")["message"]
    cli("collection", "drop", "docs", "--yes")
    assert error_of(cli, "collection", "describe", "docs")["code"] == "NOT_FOUND"


def test_the_target_the_prefilter_and_the_memory_mode(cli, tmp_path):
    def settings(*command):
        info = as_json(cli, "collection", *command)
        return info["target_recall"], info["lsh"], info["memory"]

    assert settings("create", "plain", "--dimension", 2, "--metric", "l2") == (
        0.98,
        False,
        "resident",
    )
    np.save(tmp_path / "v.npy", np.eye(2))
    flags = ["--lsh", "--memory", "Compact", "--target-recall", 0.9]
    cli("import", "docs", tmp_path / "v.npy", "--metric", "l2", *flags)
    assert settings("describe", "docs") == (0.9, True, "compact")
    assert settings("update", "docs", "--target-recall", 0.95) == (0.95, True, "compact")
    assert settings("update", "docs", "--no-lsh", "--memory", "resident") == (
        0.95,
        False,
        "resident",
    )
    assert "keeps its options" in cli("import", "docs", tmp_path / "v.npy", "--lsh").stderr
    for line, message in [
        ("collection update docs --lsh --no-lsh", "give --lsh or --no-lsh"),
        ("collection update docs --target-recall 98", "target_recall is 98"),
        ("search docs --id 0 --target-recall 0.9 --exact", "together with exact"),
    ]:
        assert message in error_of(cli, *line.split())["message"]


def test_describe_shows_the_searches_so_far(cli, docs):
    def shown():
        lines = cli("collection", "describe", "docs").stdout.splitlines()
        return dict(line.split(maxsplit=1) for line in lines)

    assert {shown()[name] for name in ("measured_recall", "plan_counts", "distance_counts")} == {
        "-"
    }
    search = ["search", "docs", "-k", 1, "--exact", "--diagnostics", "--vector"]
    # The distances from -1 are 1, 2, 4 and 8.
    assert as_json(cli, *search, "[-1, 0]")["diagnostics"]["relative_contrast"] == 3.75
    assert as_json(cli, *search, "[0, 0]")["diagnostics"]["relative_contrast"] is None
    info = as_json(cli, "collection", "describe", "docs")
    assert (info["measured_recall"], info["plan_counts"]["exact"]) == (None, 2)
    contrast = info["relative_contrast"]
    bucket = contrast["counts"].index(1)
    low, high = contrast["upper_bounds"][bucket - 1 : bucket + 1]
    assert low < contrast["sum"] == 3.75 <= high
    assert shown()["plan_counts"] == "exact 2"
    assert shown()["relative_contrast"].startswith(f"mean 3.75, median up to {high:g},")


def test_wait_and_rebuild_end_with_a_graph(cli, tmp_path):
    np.save(tmp_path / "v.npy", np.random.default_rng(1).normal(size=(2000, 8)))
    cli("import", "docs", tmp_path / "v.npy", "--metric", "l2", "--graph-threshold", 0)
    for command in (["wait", "docs"], ["rebuild", "docs", "--wait"]):
        info = as_json(cli, "collection", *command)
        assert (info["indexed"], info["pending_count"], info["vector_count"]) == (True, 0, 2000)
    result = as_json(cli, "search", "docs", "--id", 5, "--ef", 50, "--diagnostics")
    assert result["diagnostics"]["plan"] == "walk"
    assert len(result["hits"]) == 10


def test_alias_changes_apply_together_or_not_at_all(cli, docs):
    def aliases():
        return {a["alias"]: a["collection"] for a in as_json(cli, "alias", "list")["aliases"]}

    cli("collection", "create", "new", "--dimension", 2, "--metric", "l2")
    cli("alias", "set", "live", "docs", "staging", "new")
    assert cli("count", "live").stdout == "4\n"
    assert error_of(cli, "alias", "set", "live", "new", "old", "absent")["code"] == "NOT_FOUND"
    assert "no collection follows" in error_of(cli, "alias", "set", "live", "")["message"]
    assert "no collection follows" in error_of(cli, "alias", "set", "live")["message"]
    assert aliases() == {"live": "docs", "staging": "new"}
    cli("alias", "set", "--remove", "staging", "live", "new", "old", "docs")
    assert aliases() == {"live": "new", "old": "docs"}
    cli("alias", "remove", "live", "old")
    assert aliases() == {}


def test_json_holds_exact_floats_and_the_payload_text(cli):
    vector = np.array([0.1, -0.0, 1e-45, 16777216, 1.2345678e17], np.float32)
    payload = '{ "big": 9007199254740993, "f": 1.50, "s": "\\u00e9é" }'
    cli("collection", "create", "docs", "--dimension", 5, "--metric", "l2")
    cli("upsert", "docs", 'q"\n', "--vector", "-", "--payload", payload, input=str(vector.tolist()))
    text = cli("get", "docs", "absent", 'q"\n', "--json").stdout
    assert payload in text
    result = json.loads(text)
    assert (ids(result["points"]), result["missing"]) == (['q"\n'], ["absent"])
    assert np.array(result["points"][0]["vector"], np.float32).tobytes() == vector.tobytes()


def test_upsert_modes(cli, docs):
    assert error_of(cli, "upsert", "docs", "a", "--mode", "insert-only")["code"] == "ALREADY_EXISTS"
    assert error_of(cli, "upsert", "docs", "z", "--mode", "update-only")["code"] == "NOT_FOUND"
    assert as_json(cli, "upsert", "docs", "a", "--mode", "skip-existing") == {"changed": 0}
    assert as_json(cli, "upsert", "docs", "--id", "a") == {"changed": 1}
    assert as_json(cli, "get", "docs", "a")["points"] == [
        {"id": "a", "vector": None, "payload": None}
    ]


def test_bad_vectors_change_nothing(cli, docs):
    for vector in ["1,2,3", "1,nan", "1,x", "", "[]", "[1 ... 2]"]:
        error = error_of(cli, "upsert", "docs", "z", "--vector", vector)
        assert error["code"] == "INVALID_ARGUMENT", vector
        assert "vector" in error["message"]
    assert as_json(cli, "count", "docs") == {"count": 4}


def test_any_text_is_an_id(cli, docs):
    odd = ["[a,b]", "[]", "++", "%%", "-x", "--", "--json", "count", "\x01", "a b", "007"]
    for name in odd:
        cli("upsert", "docs", "--", name)
    assert ids(as_json(cli, "get", "docs", "--", *odd)["points"]) == odd
    assert as_json(cli, "delete", "docs", "[a,b]", "count", "++", "--id=[]") == {"changed": 4}
    assert ids(as_json(cli, "get", "docs", "a", "b")["points"]) == ["a", "b"]


def test_tables_escape_what_a_terminal_would_act_on(cli, docs):
    cli("upsert", "docs", "x\x1b[2J\n\x9b\u202e日本", "--payload", '{\r"a":\t1}')
    header, *_, row = cli("scroll", "docs").stdout.splitlines()
    assert row.split() == [r"x\x1b[2J\n\xc2\x9b\xe2\x80\xae日本", r'{\r"a":\t1}']
    assert header.index("PAYLOAD") == row.index("{") + len("日本")
    assert "\x1b" not in cli("count", "docs", "\x1b[2J", check=False).stderr


def test_patch_scroll_count_and_delete(cli, docs):
    far = '{"x": {"$gte": 3}}'
    assert as_json(cli, "patch", "docs", "--filter", far, "--payload", '{"y": 1}')["changed"] == 2
    assert as_json(cli, "patch", "docs", "d", "--payload", '{"x": null}')["changed"] == 1
    assert as_json(cli, "scroll", "docs", "--filter", '{"y": 1}')["points"] == [
        {"id": "c", "payload": {"x": 3, "y": 1}},
        {"id": "d", "payload": {"y": 1}},
    ]
    page = as_json(
        cli, "scroll", "docs", "--after=a", "--limit=1", "--with-vectors", "--no-payload"
    )
    assert page["points"] == [{"id": "b", "vector": [1, 0]}]
    assert cli("count", "docs", "--filter", far).stdout == "1\n"

    assert as_json(cli, "delete", "docs") == {"changed": 0}
    for refused in (["a", "--all"], ["--filter", "{}"], ["--all=false"], ["--all=0"]):
        assert error_of(cli, "delete", "docs", *refused)["code"] == "INVALID_ARGUMENT"
    assert cli("delete", "docs", "--filter", far).stdout == "Deleted 1 point.\n"
    assert as_json(cli, "delete", "docs", "--all") == {"changed": 3}


def test_search(cli, docs):
    assert as_json(cli, "search", "docs", "--vector", "-1,0", "-k", 2) == {
        "hits": [
            {"id": "a", "distance": 1, "payload": {"x": 0}},
            {"id": "b", "distance": 2, "payload": {"x": 1}},
        ],
        "truncated": False,
        "missing_shards": [],
    }
    assert ids(as_json(cli, "search", "docs", "--id", "c")["hits"]) == ["b", "a", "d"]
    filtered = as_json(cli, "search", "docs", "[0, 0]", "--filter", '{"x": 7}', "--with-vectors")
    assert [hit["vector"] for hit in filtered["hits"]] == [[7, 0]]
    near = ["search", "docs", "--vector", "0 0", "--max-distance", 3]
    assert ids(as_json(cli, *near)["hits"]) == ["a", "b", "c"]
    assert as_json(cli, *near, "-k", 2)["truncated"]

    lines = cli("search", "docs", "--id", "d", "--exact", "--diagnostics").stdout.splitlines()
    assert lines[0].split() == ["ID", "DISTANCE", "PAYLOAD"]
    assert lines[1].split()[:2] == ["c", "4"]
    assert ["plan", "exact"] in map(str.split, lines)
    for refused in ([], ["--id", "a", "--vector", "0,0"], ["--id", "a", "-k", 0]):
        assert error_of(cli, "search", "docs", *refused)["code"] == "INVALID_ARGUMENT"
