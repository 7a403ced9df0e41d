"""Calls on the server and on collections, whose cost should not depend on the points."""

from functools import partial

from bench.serving import COLLECTION
from bench.suites.calls.floors import Floors
from bench.suites.calls.points import DIMENSION, METRIC
from bench.suites.calls.site import Calls, Site, Ways
from sixhop.v1 import admin_pb2
from sixhop.v1 import collection_pb2 as pb

CALLS = Calls()
read = partial(CALLS.add, meets_payloads=False)
write = partial(read, work=Floors.sync, max_turns=9)


@read("Empty call", "Health/Check", "health", max_turns=1_000)
def empty(site: Site, _: int) -> Ways:
    # Any message without fields will do, and the reply's field is left unknown.
    nothing = admin_pb2.GetServerInfoRequest()
    check = site.bare("unary_unary", "Health/Check", type(nothing))
    return Ways(nothing, [], lambda: check(nothing))


@read("Server info", "AdminService/GetServerInfo", "info")
def info(site: Site, _: int) -> Ways:
    return Ways(admin_pb2.GetServerInfoRequest(), [], site.client.server_info)


@read("Describe", "CollectionService/Get", "collection describe")
def describe(site: Site, _: int) -> Ways:
    request = pb.CollectionServiceGetRequest(name=COLLECTION)
    return Ways(request, [COLLECTION], site.collection.describe)


@read("Wait, when indexed", None, "collection wait")
def wait(site: Site, _: int) -> Ways:
    return Ways(None, [COLLECTION], site.collection.wait_indexed)


@read("List", "CollectionService/List", "collection list")
def list_(site: Site, _: int) -> Ways:
    return Ways(pb.ListRequest(), [], site.client.list_collections)


@read("List aliases", None, "alias list")
def alias_list(*_: object) -> Ways:
    return Ways(None, [], None)


@read("Completion script", None, "completion")
def completion(*_: object) -> Ways:
    return Ways(None, ["bash"], None)


@write("Create", "CollectionService/Create", "collection create")
def create(site: Site, turn: int) -> Ways:
    name = f"new-{turn}"
    return Ways(
        pb.CreateRequest(name=name, dimension=DIMENSION, metric=pb.METRIC_COSINE),
        [name, "--dimension", DIMENSION, "--metric", METRIC],
        lambda: site.client.create_collection(name, DIMENSION, METRIC),
    )


@write("Update", "CollectionService/Update", "collection update")
def update(site: Site, turn: int) -> Ways:
    # It changes no search, and takes no upkeep.
    value = 200 + turn
    return Ways(
        pb.UpdateRequest(name=COLLECTION, options=pb.CollectionOptions(ef_construction=value)),
        [COLLECTION, "--ef-construction", value],
        lambda: site.collection.update(ef_construction=value),
        undo=partial(
            site.collection.update, ef_construction=site.collection.describe().ef_construction
        ),
    )


@write("Set an alias", "CollectionService/UpdateAliases", "alias set")
def alias_set(site: Site, turn: int) -> Ways:
    change = pb.AliasChange(alias=f"alias-{turn}", collection=COLLECTION)
    return Ways(
        pb.UpdateAliasesRequest(changes=[change]),
        [change.alias, COLLECTION],
        lambda: site.client.update_aliases({change.alias: COLLECTION}),
    )


@write("Remove an alias", None, "alias remove")
def alias_remove(site: Site, turn: int) -> Ways:
    site.client.update_aliases({(alias := f"old-alias-{turn}"): COLLECTION})
    return Ways(None, [alias], None)


@write("Drop, empty", "CollectionService/Drop", "collection drop", unsettles=True)
def drop(site: Site, turn: int) -> Ways:
    site.client.create_collection(name := f"old-{turn}", DIMENSION, METRIC)
    return Ways(
        pb.DropRequest(name=name), [name, "--yes"], lambda: site.client.drop_collection(name)
    )
