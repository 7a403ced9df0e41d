"""Clients with default settings, which know the API only through reflection."""

import json
import shutil
import subprocess

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

SERVICES = {"sixhop.v1.CollectionService", "sixhop.v1.PointService", "sixhop.v1.SearchService"}


@pytest.fixture
def channel(db, shared_server):
    with grpc.insecure_channel(shared_server.address) as channel:
        yield channel


@pytest.fixture
def call(channel):
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))

    def call(path, **fields):
        service, name = path.split("/")
        method = pool.FindServiceByName(f"sixhop.v1.{service}").methods_by_name[name]
        request = message_factory.GetMessageClass(method.input_type)(**fields)
        reply = channel.unary_unary(f"/sixhop.v1.{path}")(request.SerializeToString(), timeout=60)
        return message_factory.GetMessageClass(method.output_type).FromString(reply)

    return call


@pytest.fixture
def wide_ids(db):
    """The ids of a collection whose vectors take 6 MiB."""
    ids = [f"{row:04}" for row in range(1000)]
    vectors = np.random.default_rng(1).standard_normal((1000, 1536), np.float32)
    db.create_collection("wide", 1536, "l2").upsert(ids, vectors)
    return ids


def test_health_and_reflection(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=60)
    assert reply.status == health_pb2.HealthCheckResponse.SERVING
    assert set(ProtoReflectionDescriptorDatabase(channel).get_services()) >= SERVICES


@pytest.mark.parametrize("form", ["VECTOR_FORMAT_VALUES", "VECTOR_FORMAT_DATA"])
def test_listings_come_in_pages_that_fit(call, wide_ids, form):
    options = {"collection": "wide", "vectors": form}
    pages = [call("PointService/Scroll", limit=10_000, **options)]
    while pages[-1].next_after:
        pages.append(call("PointService/Scroll", after=pages[-1].next_after, **options))
    assert len(pages) > 1
    assert [point.id for page in pages for point in page.points] == wide_ids

    first = call("PointService/Get", ids=wide_ids, **options)
    rest = call("PointService/Get", ids=wide_ids[-first.remaining :], **options)
    assert [point.id for point in [*first.points, *rest.points]] == wide_ids


def test_a_reply_too_large_to_read_is_an_error_that_names_the_remedy(call, wide_ids):
    query = {"collection": "wide", "vector": {"values": [0] * 1536}}
    assert len(call("SearchService/Search", options={"k": 1000}, **query).hits) == 1000
    with pytest.raises(grpc.RpcError) as caught:
        call("SearchService/Search", options={"k": 1000, "vectors": "VECTOR_FORMAT_DATA"}, **query)
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert "max_reply_bytes" in caught.value.details()


@pytest.mark.parametrize("form", ["values", "data"])
def test_nan_is_refused_in_either_form_of_vector(db, call, form):
    docs = db.create_collection("docs", 33, "l2")
    vectors = np.ones((100, 33), "<f4")
    vectors[57, -1] = np.nan
    packed = vectors.tobytes() if form == "data" else vectors.ravel().tolist()
    columns = {"ids": map(str, range(100)), "vectors": {form: packed}}
    with pytest.raises(grpc.RpcError) as caught:
        call("PointService/Upsert", collection="docs", columns=columns)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert caught.value.details().startswith("row 57 ")
    assert docs.count() == 0


def test_an_error_about_a_huge_value_can_still_be_read(db, call):
    db.create_collection("docs", 2, "l2")
    huge = "é" * 100_000
    for fields in [{"collection": huge}, {"collection": "docs", "filter": f'{{"${huge}": 1}}'}]:
        with pytest.raises(grpc.RpcError) as caught:
            call("PointService/Count", **fields)
        assert caught.value.code() in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_grpcurl_needs_no_proto_files(db, shared_server):
    def grpcurl(method, request=None):
        data = ["-d", json.dumps(request)] if request else []
        command = ["grpcurl", "-plaintext", *data, shared_server.address, method]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert set(grpcurl("list").split()) >= SERVICES
    assert json.loads(grpcurl("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    create = {"name": "docs", "dimension": 2, "metric": "METRIC_L2"}
    grpcurl("sixhop.v1.CollectionService/Create", create)
    point = {"id": "a", "vector": {"values": [3, 4]}, "payload": '{"n": 1}'}
    grpcurl("sixhop.v1.PointService/Upsert", {"collection": "docs", "points": [point]})
    query = {"collection": "docs", "vector": {"values": [0, 0]}, "options": {"filter": '{"n": 1}'}}
    reply = json.loads(grpcurl("sixhop.v1.SearchService/Search", query))
    assert reply == {"hits": [{"id": "a", "distance": 5, "payload": '{"n": 1}'}]}
