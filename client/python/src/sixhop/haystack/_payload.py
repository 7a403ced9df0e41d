"""A Haystack document as a point.

Haystack compares ISO dates as instants, and Sixhop compares strings bytewise. So beside "meta" a
payload has "dates", of the same shape, with each date in microseconds since 1970.
"""

import base64
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil.parser import isoparse
from haystack.dataclasses import ByteStream, Document, SparseEmbedding

from sixhop._encode import Json
from sixhop._results import Point

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[Tt ]\d)")
_EPOCH = datetime.fromtimestamp(0, UTC)


def to_instant(value: object) -> int | None:
    """Microseconds since 1970, or None if it is no date. A date without a zone is in UTC."""
    if isinstance(value, str) and _ISO_DATE.match(value):
        try:
            value = isoparse(value)
        except ValueError, OverflowError:
            return None
    if not isinstance(value, datetime):
        return None
    aware = value if value.tzinfo else value.replace(tzinfo=UTC)
    return (aware - _EPOCH) // timedelta(microseconds=1)


def to_payload(document: Document) -> Json:
    payload: dict[str, Any] = {"content": document.content, "meta": document.meta}
    if dates := _dates(document.meta, keep_none=False):
        payload["dates"] = dates
    if blob := document.blob:
        data = base64.b64encode(blob.data).decode()
        payload["blob"] = {"data": data, "meta": blob.meta, "mime_type": blob.mime_type}
    if document.sparse_embedding:
        payload["sparse_embedding"] = document.sparse_embedding.to_dict()
    return payload


def to_patch(meta: Json) -> Json:
    """The merge patch that sets these metadata, and removes the dates that they replace."""
    return {"meta": meta, "dates": _dates(dict(meta), keep_none=True)}


def to_document(point: Point, score: float | None = None) -> Document:
    payload = point.payload or {}
    blob, sparse = payload.get("blob"), payload.get("sparse_embedding")
    return Document(
        id=point.id,
        content=payload.get("content"),
        meta=payload.get("meta", {}),
        score=score,
        embedding=None if point.vector is None else point.vector.tolist(),
        blob=blob and ByteStream(**blob | {"data": base64.b64decode(blob["data"])}),
        sparse_embedding=sparse and SparseEmbedding.from_dict(sparse),
    )


def _dates(value: object, keep_none: bool) -> Any:
    if isinstance(value, dict):
        dates = {key: _dates(item, keep_none) for key, item in value.items()}
        return dates if keep_none else {k: d for k, d in dates.items() if d is not None} or None
    if isinstance(value, list):
        return [date for item in value if (date := _dates(item, False)) is not None] or None
    return to_instant(value)
