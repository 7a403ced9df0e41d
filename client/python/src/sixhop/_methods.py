"""What the protos say of each method, found by the type of its reply."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from sixhop.v1 import admin_pb2, cluster_pb2, collection_pb2, diagnostics_pb2, point_pb2, search_pb2

# No two methods share a reply type, which buf lint holds the protos to.
_DESCRIPTORS = {
    method.output_type.full_name: method
    for module in (admin_pb2, cluster_pb2, collection_pb2, diagnostics_pb2, point_pb2, search_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


@dataclass(frozen=True, eq=False)
class Method:
    path: str
    reply: type[Message]
    writes: bool  # Whether it changes points or the catalog.
    idempotent: bool
    takes_request_id: bool
    name_field: str | None  # The request's field that names its collection.

    def collection(self, request: Message) -> str:
        """The name that the request uses, or an empty one."""
        return getattr(request, self.name_field) if self.name_field else ""

    def bind(self, kind: Callable[..., Any]) -> Any:
        """Returns its stub, of a channel's `kind`."""
        return kind(
            self.path,
            request_serializer=lambda request: request.SerializeToString(),
            response_deserializer=self.reply.FromString,
        )


def _describe(reply: type[Message]) -> Method:
    method = _DESCRIPTORS[reply.DESCRIPTOR.full_name]
    level = method.GetOptions().idempotency_level
    writes = level != MethodOptions.NO_SIDE_EFFECTS
    fields = method.input_type.fields_by_name
    return Method(
        path=f"/{method.containing_service.full_name}/{method.name}",
        reply=reply,
        writes=writes,
        idempotent=level != MethodOptions.IDEMPOTENCY_UNKNOWN,
        takes_request_id=writes and method.containing_service.name == "PointService",
        name_field=next((name for name in ("collection", "name") if name in fields), None),
    )


method_of = cast(Callable[[type[Message]], Method], functools.cache(_describe))
