"""Diagnostics and the duplicates join."""

from collections import deque
from functools import partial

from bench.serving import COLLECTION
from bench.suites.calls.floors import Floors
from bench.suites.calls.reads import as_message
from bench.suites.calls.site import Calls, Site, Ways
from sixhop.v1 import diagnostics_pb2 as pb
from sixhop.v1 import duplicates_pb2

QUERIES = 50
TARGET_RECALL = 0.98
GENERATED = 5
CONTRAST = 3.0
# The near-copies lie well within this, and other neighbours well beyond.
MAX_DISTANCE = 0.001
DUPLICATES = "SearchService/FindDuplicates"

CALLS = Calls()
add = partial(CALLS.add, max_turns=9, meets_payloads=False)


def checked_searches(floors: Floors) -> float:
    return floors.truth(QUERIES) + QUERIES * floors.search()


def measured_queries(floors: Floors) -> float:
    return checked_searches(floors) + floors.mean_distances(QUERIES)


def joins(floors: Floors) -> float:
    """One sketch a vector, and the distances that the join reports."""
    done = floors.collection.write_duplicates("/dev/null", MAX_DISTANCE, format="csv")
    kernel = floors.kernel
    candidate = kernel["tiled_code" if done.route == "scan" else "scattered_code"]
    return (
        floors.encode(floors.count)
        + done.candidate_count * candidate
        + done.exact_distance_count * kernel["scattered_exact"]
    )


def query_set(site: Site) -> pb.QuerySet:
    queries = site.points.queries[:QUERIES]
    return pb.QuerySet(vectors=as_message(queries), dimension=queries.shape[1])


@add("Recall of 50", "DiagnosticsService/MeasureRecall", "recall", checked_searches)
def recall(site: Site, turn: int) -> Ways:
    queries, targets = site.points.queries[:QUERIES], [TARGET_RECALL]
    return Ways(
        pb.MeasureRecallRequest(
            collection=COLLECTION, queries=query_set(site), target_recalls=targets
        ),
        [COLLECTION, site.npy_file(queries, turn), "--target-recall", TARGET_RECALL],
        lambda: site.collection.measure_recall(queries, target_recalls=targets),
    )


@add("Hardness of 50", "DiagnosticsService/MeasureHardness", "hardness", measured_queries)
def hardness(site: Site, turn: int) -> Ways:
    queries = site.points.queries[:QUERIES]
    return Ways(
        pb.MeasureHardnessRequest(collection=COLLECTION, queries=query_set(site)),
        [COLLECTION, site.npy_file(queries, turn)],
        lambda: site.collection.measure_hardness(queries),
    )


@add(
    "Generate 5 queries",
    "DiagnosticsService/GenerateQueries",
    "workload",
    lambda f: f.mean_distances(GENERATED),
)
def workload(site: Site, turn: int) -> Ways:
    file = site.files / f"{turn}.hdf5"
    return Ways(
        pb.GenerateQueriesRequest(
            collection=COLLECTION, count=GENERATED, relative_contrast=CONTRAST
        ),
        ["--collection", COLLECTION, "-o", file, "--skip-unreached", f"{GENERATED}:{CONTRAST}"],
        lambda: site.collection.generate_workload(GENERATED, CONTRAST),
    )


def graph_pass(floors: Floors) -> float:
    """A node's links take as much memory as its code, and a traversal meets them out of order."""
    return floors.count * floors.kernel["scattered_code"]


@add("Describe the graph", "DiagnosticsService/DescribeGraph", "graph", graph_pass)
def graph(site: Site, _: int) -> Ways:
    request = pb.DescribeGraphRequest(collection=COLLECTION)
    return Ways(request, [COLLECTION], site.collection.describe_graph)


@add(
    "Report on 50",
    None,
    "report",
    lambda f: checked_searches(f) + measured_queries(f) + graph_pass(f),
)
def report(site: Site, turn: int) -> Ways:
    queries = site.npy_file(site.points.queries[:QUERIES], turn)
    return Ways(None, [COLLECTION, queries, "--output", site.files / "report.html"], None)


@add("Find duplicates", DUPLICATES, "duplicates", joins)
def duplicates(site: Site, _: int) -> Ways:
    request = duplicates_pb2.FindDuplicatesRequest(collection=COLLECTION, max_distance=MAX_DISTANCE)
    stream = site.bare("unary_stream", DUPLICATES, duplicates_pb2.FindDuplicatesResponse)
    return Ways(
        lambda: deque(stream(request), maxlen=0),
        [COLLECTION, "--max-distance", MAX_DISTANCE],
        lambda: list(site.collection.find_duplicates(MAX_DISTANCE)),
    )
