"""Calls that change the collection."""

import json

from bench.serving import COLLECTION
from bench.suites.calls.floors import PAYLOADS, Floors
from bench.suites.calls.points import BLOCK_POINTS, TENANTS, id_of, vectors
from bench.suites.calls.reads import COUNT, as_argument, as_message, one_count
from bench.suites.calls.site import Calls, Site, Ways
from sixhop import Delete, Upsert
from sixhop.v1 import point_pb2

UPSERT = "PointService/Upsert"
PATCH = "PointService/UpdatePayload"
DELETE = "PointService/Delete"
BATCH_POINTS = 10
MANY = 500
# Each row of the table writes its own blocks of new points.
BLOCKS_PER_CALL = 100

CALLS = Calls()


def new_points(
    site: Site, call: int, turn: int, count: int
) -> tuple[point_pb2.UpsertRequest, Upsert]:
    block = site.points.count // BLOCK_POINTS + call * BLOCKS_PER_CALL + turn
    numbers = range(block * BLOCK_POINTS, block * BLOCK_POINTS + count)
    ids, rows = list(map(id_of, numbers)), vectors(block)[:count]
    texts = map(site.points.payload_text, numbers)
    columns = point_pb2.PointColumns(ids=ids, vectors=as_message(rows), payloads=texts)
    return (
        point_pb2.UpsertRequest(collection=COLLECTION, columns=columns),
        Upsert(ids, rows, list(map(site.points.payload_of, numbers))),
    )


def patches(floors: Floors, count: int) -> float:
    return floors.read(count) + floors.write(count, [PAYLOADS])


@CALLS.add("Patch 1", PATCH, "patch", lambda f: patches(f, 1), max_turns=15)
def patch(site: Site, turn: int) -> Ways:
    ids, change = site.points.some_ids(turn, 1), {"year": 1900}
    request = point_pb2.UpdatePayloadRequest(
        collection=COLLECTION, ids=ids, patch=json.dumps(change)
    )
    return Ways(
        request,
        [COLLECTION, *ids, "--payload", request.patch],
        lambda: site.collection.update_payload(change, ids),
    )


@CALLS.add(
    "Patch 1%, by filter",
    PATCH,
    "patch",
    lambda f: patches(f, f.count // TENANTS),
    max_turns=3,
    unsettles=True,
)
def patch_filtered(site: Site, turn: int) -> Ways:
    tenant, change = {"tenant": f"t{turn}"}, {"year": 1901}
    request = point_pb2.UpdatePayloadRequest(
        collection=COLLECTION, filter=json.dumps(tenant), patch=json.dumps(change)
    )
    return Ways(
        request,
        [COLLECTION, "--filter", request.filter, "--payload", request.patch],
        lambda: site.collection.update_payload(change, filter=tenant),
    )


@CALLS.add(
    "Delete 1%, by filter",
    DELETE,
    "delete",
    lambda f: f.delete(f.count // TENANTS),
    max_turns=3,
    unsettles=True,
)
def delete_filtered(site: Site, turn: int) -> Ways:
    tenant = {"tenant": f"t{TENANTS - 1 - turn}"}
    request = point_pb2.DeleteRequest(collection=COLLECTION, filter=json.dumps(tenant))
    return Ways(
        request,
        [COLLECTION, "--filter", request.filter],
        lambda: site.collection.delete(filter=tenant),
    )


@CALLS.add("Delete 1", DELETE, "delete", lambda f: f.delete(1), max_turns=15)
def delete(site: Site, turn: int) -> Ways:
    ids = site.points.some_ids(turn, 1)
    request = point_pb2.DeleteRequest(collection=COLLECTION, ids=ids)
    return Ways(request, [COLLECTION, *ids], lambda: site.collection.delete(ids))


@CALLS.add("Upsert 1", UPSERT, "upsert", lambda f: f.write(1) + f.encode(1), max_turns=15)
def upsert(site: Site, turn: int) -> Ways:
    request, point = new_points(site, 1, turn, 1)
    (id,), (payload,) = request.columns.ids, request.columns.payloads
    return Ways(
        request,
        [COLLECTION, id, as_argument(site.points.queries[turn]), "--payload", payload],
        lambda: site.collection.upsert(point.ids, point.vectors, point.payloads),
    )


@CALLS.add(
    "Batch: delete 10, upsert 10",
    "PointService/Batch",
    None,
    lambda f: f.write(BATCH_POINTS) + f.delete(BATCH_POINTS) - f.sync() + f.encode(BATCH_POINTS),
    max_turns=9,
)
def batch(site: Site, turn: int) -> Ways:
    request, points = new_points(site, 2, turn, BATCH_POINTS)
    ids = site.points.some_ids(BATCH_POINTS + turn, BATCH_POINTS)
    request.ClearField("collection")
    operations = [
        point_pb2.Operation(delete=point_pb2.DeleteRequest(ids=ids)),
        point_pb2.Operation(upsert=request),
    ]
    return Ways(
        point_pb2.BatchRequest(collection=COLLECTION, operations=operations),
        None,
        lambda: site.collection.batch([Delete(ids), points]),
    )


@CALLS.add("Upsert 500", UPSERT, None, lambda f: f.write(MANY) + f.encode(MANY), max_turns=3)
def upsert_many(site: Site, turn: int) -> Ways:
    request, points = new_points(site, 3, turn, MANY)
    return Ways(
        request, None, lambda: site.collection.upsert(points.ids, points.vectors, points.payloads)
    )


# It adds field indexes, which every later write would pay for.
@CALLS.add(
    "First use of a field",
    COUNT,
    "count",
    lambda f: f.scan(PAYLOADS, count=f.collection.count()),
    max_turns=1,
    unsettles=True,
)
def first_filter(site: Site, turn: int) -> Ways:
    return one_count(site, {"abc"[turn]: 1})
