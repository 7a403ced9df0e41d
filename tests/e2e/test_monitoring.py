"""Metrics as a real Prometheus reads them, and the log."""

import json
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request
from functools import partial

import numpy as np
import pytest

from sixhop import Client, SixhopError
from tests.e2e.server import ROOT, eventually

needs_prometheus = pytest.mark.skipif(
    not shutil.which("prometheus"), reason="prometheus is not on the PATH; ./dev test puts it there"
)
VECTORS = np.random.default_rng(0).random((2_000, 16), np.float32)


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as page:
        return page.read().decode()


def fill(client):
    docs = client.create_collection("docs", dimension=16, metric="l2", graph_threshold=100)
    docs.upsert(list(map(str, range(len(VECTORS)))), VECTORS)
    docs.wait_indexed()
    return docs


@pytest.fixture
def used_server(start_server):
    server = start_server("--metrics-listen", "127.0.0.1:0", "--memory-budget", "64GiB")
    with Client(server.address) as client:
        docs = fill(client)
        for query in VECTORS[:3]:
            docs.search(query + 0.1, exact=True, diagnostics=True)
        with pytest.raises(SixhopError):
            docs.search(VECTORS[0], k=10**6)

        def audited():
            docs.search_batch(VECTORS[:200] + 0.1)
            return docs.describe().measured_recall is not None

        eventually(audited)
    return server


@pytest.fixture
def query(used_server, tmp_path):
    """Asks Prometheus for one value, as of a scrape that succeeded and was not the first to.

    A rate needs two scrapes. And on a busy machine any scrape may time out, which hides every
    series until the next.
    """
    job = {"job_name": "sixhop", "scrape_interval": "200ms"}
    job["static_configs"] = [{"targets": [used_server.metrics_address]}]
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    log = tmp_path / "log"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += ["--web.listen-address=127.0.0.1:0"]

    def ask(expression, **options):
        parameters = urllib.parse.urlencode({"query": expression, **options})
        found = json.loads(fetch(f"http://{address}/api/v1/query?{parameters}"))["data"]["result"]
        return float(found[0]["value"][1]) if found else None

    with log.open("w") as file, subprocess.Popen(command, cwd=tmp_path, stderr=file) as process:
        try:
            eventually(lambda: "Server is ready" in log.read_text())
            address = eventually(lambda: re.search(r'on" address=(\S+)', log.read_text()))[1]
            scraped = "timestamp(up) and up == 1 and sum_over_time(up[1m]) > 1"
            yield partial(ask, time=eventually(lambda: ask(scraped)))
        finally:
            process.kill()


@needs_prometheus
def test_prometheus_scrapes_what_happened(query, used_server):
    assert query('sixhop_calls_total{method="Search",code="OK"}') == 3
    assert query('sixhop_calls_total{service="SearchService",code="INVALID_ARGUMENT"}') == 1
    assert query('sixhop_call_seconds_count{method="Search"}') == 4
    assert 0 < query('histogram_quantile(0.5, sixhop_call_seconds_bucket{method="Search"})') < 60
    assert query('sixhop_searches_total{collection="docs",plan="exact"}') >= 3
    assert query("sum(sixhop_searches_total)") == query("sixhop_search_distances_count")
    assert query("sixhop_search_relative_contrast_sum / sixhop_search_relative_contrast_count") > 1
    assert 0.5 < query("sixhop_collection_audited_recall") <= 1
    assert query("sixhop_collection_points") == len(VECTORS)
    assert query("sixhop_collection_pending_vectors") == 0
    assert VECTORS.nbytes < query("sixhop_collection_memory_bytes") < query("sixhop_memory_bytes")
    assert query("sixhop_memory_budget_bytes") == 64 << 30
    assert query("sixhop_disk_used_bytes") > VECTORS.nbytes
    assert query("sixhop_disk_free_bytes") > 0

    page = fetch(f"http://{used_server.metrics_address}/metrics")
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    documented = re.findall(r"`(sixhop_\w+)`", (ROOT / "docs/monitoring.md").read_text())
    assert set(re.findall(r"# TYPE (sixhop_\w+)", page)) == set(documented)


def test_metrics_port_in_use_stops_the_start(start_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(RuntimeError, match=f"metrics: cannot bind {address}"):
            start_server("--metrics-listen", address)


def test_json_log_has_slow_queries_and_keeps_users_text_as_text(start_server):
    server = start_server("--log-format", "json", "--log-level", "debug", "--slow-query-ms", 1)
    with Client(server.address) as client:
        fill(client).search_batch(VECTORS, k=100, exact=True)
        with pytest.raises(SixhopError):
            client.drop_collection('a"\\\n\x1b[2Jé')
    server.stop()
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert all({"time", "level", "message"} <= line.keys() for line in lines)
    assert any(r"a\"\\\n\x1b[2J" in line["message"] for line in lines)
    slow = next(line for line in lines if line.get("method", "").endswith("SearchBatch"))
    assert (slow["message"], slow["collection"], slow["code"]) == ("slow query", "docs", "OK")
    assert (slow["plan"], slow["vector_count"]) == ("exact", len(VECTORS))
    assert slow["searches"] > 1 and slow["distance_count"] >= len(VECTORS)
    assert slow["seconds"] >= max(0.001, slow["queued_seconds"])


@needs_prometheus
def test_every_line_of_the_dashboard_has_data(query):
    dashboard = json.loads((ROOT / "deploy/grafana/dashboards/sixhop.json").read_text())
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    assert targets
    for target in targets:
        expression = target["expr"].replace("$__rate_interval", "1m")
        assert query(expression) is not None, expression
        (metric,) = re.findall(r"sixhop_\w+", expression)
        for label in re.findall(r"{{(\w+)}}", target["legendFormat"]):
            assert query(f'count({metric}{{{label}!=""}})'), (metric, label)
