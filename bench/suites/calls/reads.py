"""Searches and reads of points."""

import json
from typing import Any

from bench.serving import COLLECTION
from bench.suites.calls.floors import PAYLOADS, SKETCH_BITS
from bench.suites.calls.points import DIMENSION, FILTER, MANY, TENANTS
from bench.suites.calls.site import Calls, Site, Ways
from bench.truth import K, Vectors
from sixhop.v1 import point_pb2, search_pb2, sketch_pb2
from sixhop.v1.vector_pb2 import VECTOR_FORMAT_DATA, Vector

PAGE_POINTS = 500
SEARCH = "SearchService/Search"
SCROLL = "PointService/Scroll"
COUNT = "PointService/Count"

CALLS = Calls()


def as_message(vectors: Vectors) -> Vector:
    return Vector(data=vectors.tobytes())


def as_argument(vector: Vectors) -> str:
    return "--vector=" + ",".join(map(str, vector))


def one_search(
    site: Site,
    turn: int,
    k: int = K,
    payload: bool = True,
    filter: dict[str, Any] | None = None,
    exact: bool = False,
) -> Ways:
    query = site.points.queries[turn % len(site.points.queries)]
    text = json.dumps(filter) if filter else ""
    options = search_pb2.SearchOptions(k=k, omit_payload=not payload, filter=text, exact=exact)
    flags = {"--no-payload": not payload, f"--filter={text}": filter, "--exact": exact}
    return Ways(
        search_pb2.SearchRequest(collection=COLLECTION, vector=as_message(query), options=options),
        [COLLECTION, as_argument(query), "-k", k, *(flag for flag, on in flags.items() if on)],
        lambda: site.collection.search(query, k, filter, with_payload=payload, exact=exact).hits,
    )


@CALLS.add("Search, ids only", SEARCH, "search", lambda f: f.search())
def search_ids(site: Site, turn: int) -> Ways:
    return one_search(site, turn, payload=False)


@CALLS.add("Search", SEARCH, "search", lambda f: f.search() + f.read(K))
def search(site: Site, turn: int) -> Ways:
    return one_search(site, turn)


@CALLS.add("Search, k = 100", SEARCH, "search", lambda f: f.search(k=MANY) + f.read(MANY))
def search_100(site: Site, turn: int) -> Ways:
    return one_search(site, turn, k=MANY)


@CALLS.add("Search, filtered", SEARCH, "search", lambda f: f.search(filter=FILTER) + f.read(K))
def search_filtered(site: Site, turn: int) -> Ways:
    return one_search(site, turn, filter=FILTER)


@CALLS.add("Search, exact", SEARCH, "search", lambda f: f.count * f.kernel["exact"] + f.read(K))
def search_exact(site: Site, turn: int) -> Ways:
    return one_search(site, turn, exact=True)


@CALLS.add(
    "Search, 100 queries",
    "SearchService/SearchBatch",
    None,
    lambda f: MANY * (f.search(k=K // 2) + f.read(K // 2)),
    max_turns=10,
)
def search_batch(site: Site, turn: int) -> Ways:
    queries = site.points.queries.reshape(-1, MANY, DIMENSION)[turn % 10]
    # Ten payloads of 4 KB for each would pass the 4 MiB that a stock client reads.
    options = search_pb2.SearchOptions(k=K // 2)
    return Ways(
        search_pb2.SearchBatchRequest(
            collection=COLLECTION, vectors=as_message(queries), options=options
        ),
        None,
        lambda: [result.hits for result in site.collection.search_batch(queries, options.k)],
    )


@CALLS.add("Get 100", "PointService/Get", "get", lambda f: f.read(MANY))
def get(site: Site, turn: int) -> Ways:
    ids = site.points.some_ids(turn, MANY)
    request = point_pb2.GetRequest(collection=COLLECTION, ids=ids, vectors=VECTOR_FORMAT_DATA)
    return Ways(request, [COLLECTION, *ids], lambda: site.collection.get(ids))


@CALLS.add("Scroll 500", SCROLL, "scroll", lambda f: f.scan(PAYLOADS, count=PAGE_POINTS))
def scroll_page(site: Site, turn: int) -> Ways:
    after = f"{turn * 37 % 0x700:03x}"  # Over half of the ids follow.
    request = point_pb2.ScrollRequest(collection=COLLECTION, after=after, limit=PAGE_POINTS)
    return Ways(request, [COLLECTION, "--after", after, "--limit", PAGE_POINTS], None)


def scroll_through(site: Site, request: point_pb2.ScrollRequest) -> None:
    scroll = site.bare("unary_unary", SCROLL, point_pb2.ScrollResponse)
    while after := scroll(request).next_after:
        request.after = after


@CALLS.add("Scroll 1%, by filter", SCROLL, "scroll", lambda f: f.read(f.count // TENANTS))
def scroll_filtered(site: Site, turn: int) -> Ways:
    tenant = {"tenant": f"t{turn % TENANTS}"}
    request = point_pb2.ScrollRequest(collection=COLLECTION, filter=json.dumps(tenant))
    return Ways(
        lambda: scroll_through(site, request),
        [COLLECTION, "--filter", request.filter, "--limit", site.points.count],
        lambda: list(site.collection.scroll(tenant, with_vectors=False)),
    )


def one_count(site: Site, filter: dict[str, Any]) -> Ways:
    request = point_pb2.CountRequest(collection=COLLECTION, filter=json.dumps(filter))
    return Ways(
        request, [COLLECTION, "--filter", request.filter], lambda: site.collection.count(filter)
    )


@CALLS.add("Count, by filter", COUNT, "count", meets_payloads=False)
def count(site: Site, turn: int) -> Ways:
    return one_count(site, {"tenant": f"t{turn % TENANTS}"})


@CALLS.add(
    "Sketch 1,000",
    "SearchService/Sketch",
    "sketch",
    lambda f: len(f.points.queries) * f.kernel["sketch"],
    max_turns=10,
    meets_payloads=False,
)
def sketch(site: Site, turn: int) -> Ways:
    vectors = site.points.queries
    dense = sketch_pb2.DenseVectors(dimension=DIMENSION, vectors=as_message(vectors))
    return Ways(
        sketch_pb2.SketchRequest(bits=SKETCH_BITS, dense=dense),
        ["--bits", SKETCH_BITS, "--input", site.npy_file(vectors, turn)],
        lambda: site.client.sketch(vectors, SKETCH_BITS),
    )
