"""sixhop recall, hardness, graph and report."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from sixhop import Client

BASE = np.random.default_rng(0).normal(size=(1500, 24)).astype(np.float32)
QUERIES = np.random.default_rng(1).normal(size=(260, 24)).astype(np.float32)
MARKUP = "\"'></title></svg><img src=x>&amp;"
IDS = [f"{row}{MARKUP}" for row in range(len(BASE))]

# A frame follows the colour scheme of its element, so one browser shows both. `inspect` runs here,
# because the report allows no script.
HARNESS = """<!doctype html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="1200" style="color-scheme: light"></iframe>
<iframe src="report.html" width="380" style="color-scheme: dark"></iframe>
<script>
function inspect(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const style = (selector) => frame.contentWindow.getComputedStyle(page.querySelector(selector));
  const inside = (mark) => {
    const box = mark.getBoundingClientRect(), svg = mark.closest("svg").getBoundingClientRect();
    return box.width > 0 && box.left >= svg.left && box.right <= svg.right &&
           box.top >= svg.top && box.bottom <= svg.bottom;
  };
  return {
    tags: all("*").map((element) => element.localName),
    text: page.body.innerText,
    cells: all("#hardest td.text").map((cell) => cell.textContent),
    tips: all("#layers title, #effort title").map((title) => title.textContent),
    marks: Object.fromEntries(all("section").map((section) =>
      [section.id, [...section.querySelectorAll("circle, rect")].map(inside)])),
    card: style("section").backgroundColor,
    inks: [style("td").color, style("p").color, style("svg text").fill],
    overflows: page.documentElement.scrollWidth > frame.clientWidth,
  };
}
onload = () => document.querySelector("pre").textContent =
  JSON.stringify([...document.querySelectorAll("iframe")].map(inspect));
</script>"""


@pytest.fixture
def docs(server):
    with Client(server.address) as client:
        # In a cluster, each replica would have a graph of its own.
        collection = client.create_collection("docs", 24, "l2", m=4, graph_threshold=0, replicas=1)
        collection.upsert(IDS, BASE, [{"note": MARKUP, "odd": row % 2} for row in range(len(BASE))])
        collection.wait_indexed()
        yield collection


@pytest.fixture
def query_file(tmp_path):
    np.save(tmp_path / "queries.npy", QUERIES)
    return tmp_path / "queries.npy"


def as_json(cli, *arguments):
    return json.loads(cli("--json", *arguments).stdout)


def distances_to_base():
    return np.array([np.linalg.norm(BASE - query, axis=1) for query in QUERIES])


def test_recall_is_what_searches_get(cli, docs, query_file):
    efforts = ["--target-recall", 0.9, "--ef", "10,40"]
    result = as_json(cli, "recall", "docs", "--queries", query_file, "-k", 5, *efforts)
    assert (result["query_count"], result["match_count"]) == (260, 1500)
    target, *pools = result["measurements"]
    assert (target["target_recall"], target["ef"]) == (0.9, None)
    assert [pool["ef"] for pool in pools] == [10, 40]
    truth = [{IDS[row] for row in rows} for rows in distances_to_base().argsort()[:, :5]]
    for pool in pools:
        found = docs.search_batch(QUERIES, k=5, ef=pool["ef"])
        recalls = [len(ids & set(hits.ids)) / 5 for ids, hits in zip(truth, found, strict=True)]
        assert pool["mean_recall"] == pytest.approx(np.mean(recalls))
        assert pool["p10_recall"] == pytest.approx(sorted(recalls)[25])

    table = cli("recall", "docs", "--sample", 10, "--filter", '{"odd": 1}')
    assert table.stdout.split()[:3] == ["TARGET", "EF", "RECALL"]
    assert "10 stored points, among 750 vectors" in table.stderr
    assert "whole numbers" in cli("recall", "docs", "--ef", "1,x", check=False).stderr


def test_hardness_of_a_file_and_a_sample(cli, docs, query_file):
    measured = as_json(cli, "hardness", "docs", query_file)["queries"]
    assert [query["row"] for query in measured] == list(range(260))
    distances = distances_to_base()
    contrast = distances.mean(axis=1) / np.sort(distances)[:, 9]
    np.testing.assert_allclose([query["relative_contrast"] for query in measured], contrast, 1e-4)
    assert any(query["empirical_with_lsh"]["sketch_distance_count"] for query in measured)
    assert len(as_json(cli, "hardness", "docs", query_file, "--limit", 3)["queries"]) == 3

    def sample(seed):
        queries = as_json(cli, "hardness", "docs", "--sample", 3, "--seed", seed)["queries"]
        return [query["id"] for query in queries]

    assert sample(1) == sample(1) != sample(2)

    layers = as_json(cli, "graph", "docs")["layers"]
    assert (layers[0]["node_count"], layers[0]["unreachable_count"]) == (docs.count(), 0)
    assert layers[0]["clustering"] > layers[0]["random_clustering"]


def test_a_report_on_one_point_under_dot(cli, tmp_path):
    cli("collection", "create", "one", "--dimension", 2, "--metric", "dot")
    assert "no vector" in cli("report", "one", check=False, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
    cli("import", "one", "-", "--format", "jsonl", input='{"id": "a", "vector": [1, 2]}\n')
    page = cli("report", "one", "--output", "-").stdout
    assert "Contrast is undefined" in page
    assert "There is no graph" in page
    assert not re.search(r"\b(nan|inf)\b", page)


def luminance(colour):
    channels = np.array(re.findall(r"\d+", colour), float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def inspect_in_browser(browser, folder):
    (folder / "harness.html").write_text(HARNESS)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
        # Chromium's sandbox refuses to run as root.
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    command = [browser, *flags, "--dump-dom", (folder / "harness.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


def test_the_report_in_a_browser(cli, docs, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    filter_text = json.dumps({"note": MARKUP})
    options = [docs.name, "--sample", 40, "--filter", filter_text]
    cli("report", *options, "--output", tmp_path / "report.html")
    measured = as_json(cli, "hardness", *options)["queries"]
    hardest = max(measured, key=lambda q: (q["empirical"]["share"], -q["relative_contrast"]))
    assert not re.search(r"href|url\(|@import", (tmp_path / "report.html").read_text())

    light, dark = inspect_in_browser(browser, tmp_path)
    assert luminance(dark["card"]) < 0.1 < 0.9 < luminance(light["card"])
    for page in light, dark:
        assert not {"img", "script", "link", "iframe"} & set(page["tags"])
        assert filter_text in page["text"]
        assert page["cells"][0] == hardest["id"]
        assert json.loads(page["cells"][1])["note"] == MARKUP
        assert all(MARKUP in tip for tip in page["tips"])
        assert len(page["marks"]["effort"]) == 3 * 40
        for figure in "recall", "contrast", "effort", "layers":
            assert page["marks"][figure], figure
            assert all(page["marks"][figure]), figure
        assert not page["overflows"]
        for ink in page["inks"]:
            darker, lighter = sorted([luminance(ink), luminance(page["card"])])
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5
