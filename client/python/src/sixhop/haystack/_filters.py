"""Translates Haystack's filters into Sixhop's."""

import re
from numbers import Real
from typing import Any

from haystack.errors import FilterError

from sixhop._encode import Json, quote
from sixhop.haystack._payload import to_instant

_ORDERINGS = {">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte"}
_NOTHING: Json = {"$id": {"$in": []}}


def translate(filters: Json | None) -> Json | None:
    return _condition(filters) if filters else None


def _condition(node: object) -> Json:
    if not isinstance(node, dict):
        raise FilterError(f"a condition is {quote(node)}; use a dict")
    keys = ("field", "operator", "value") if "field" in node else ("operator", "conditions")
    for key in keys:
        if key not in node:
            raise FilterError(f"the condition {quote(node)} has no {key!r}")
    return (_comparison if "field" in node else _logic)(*(node[key] for key in keys))


def _logic(operator: str, conditions: list[Any]) -> Json:
    parts = [_condition(condition) for condition in conditions]
    if operator == "OR":
        return {"$or": parts} if parts else _NOTHING
    if operator == "AND":
        return {"$and": parts} if parts else {}
    if operator == "NOT":
        return {"$not": {"$and": parts}} if parts else _NOTHING
    raise FilterError(f"the logical operator is {quote(operator)}; use AND, OR or NOT")


def _comparison(field: str, operator: str, value: Any) -> Json:
    path = _path(field)
    if operator in _ORDERINGS:
        return _ordering(path, operator, value)
    if operator not in ("==", "!=", "in", "not in"):
        raise FilterError(f"the operator is {quote(operator)}; use == != > >= < <= in or not in")
    values = value if operator.endswith("in") else [value]
    if not isinstance(values, list):
        raise FilterError(f"{operator!r} on {field!r} needs a list, not {quote(value)}")
    by_path: dict[str, list[Any]] = {}
    for item in values:
        if isinstance(item, list | dict):
            raise FilterError(f"{field!r} cannot be compared with {quote(item)}; use single values")
        item_path, operand = _operand(path, item)
        by_path.setdefault(item_path, []).append(operand)
    parts = [{item_path: {"$in": operands}} for item_path, operands in by_path.items()]
    matches = {"$or": parts} if parts else _NOTHING
    return matches if operator in ("==", "in") else {"$not": matches}


def _ordering(path: str, operator: str, value: Any) -> Json:
    if value is None:
        return _NOTHING
    path, operand = _operand(path, value)
    if not isinstance(operand, Real):
        raise FilterError(f"{operator!r} needs a number or an ISO date, not {quote(value)}")
    return {path: {_ORDERINGS[operator]: operand}}


def _operand(path: str, value: Any) -> tuple[str, Any]:
    if path.startswith("meta.") and (instant := to_instant(value)) is not None:
        return "dates." + path.removeprefix("meta."), instant
    return path, value


def _path(field: str) -> str:
    if field in ("blob", "embedding", "score", "sparse_embedding"):
        raise FilterError(f"{field!r} cannot be filtered; use id, content or meta.KEY")
    if field == "id":
        return "$id"
    field = re.sub(r"[\\$]", r"\\\g<0>", field)  # Only the dot is special to Haystack.
    return field if field == "content" or field.startswith("meta.") else f"meta.{field}"
