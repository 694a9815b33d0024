"""The OpenAPI schema, arranged for a page that needs no script."""

from collections import defaultdict
from typing import Any

Json = dict[str, Any]


def sections_of(openapi: Json) -> dict[str, list[Json]]:
    """The operations by their tag."""
    schemas, sections = openapi["components"]["schemas"], defaultdict(list)
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            query = [p for p in operation.get("parameters", []) if p["in"] == "query"]
            tables = {"Query": [_row(p["name"], p["schema"], p["required"]) for p in query]}
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                tables[f"Body ({media_type})"] = _rows(body["schema"], schemas, is_input=True)
            for status, response in operation["responses"].items():
                if status != "default":
                    schema = response.get("content", {}).get("application/json", {}).get("schema")
                    tables[f"Response {status}"] = _rows(schema or {}, schemas, is_input=False)
            role = next(iter(operation["security"][0]))
            shown = {"method": method.upper(), "path": path, "role": role, "tables": tables.items()}
            sections[operation["tags"][0]].append(operation | shown)
    return dict(sections)


def _rows(schema: Json, schemas: Json, *, is_input: bool, prefix: str = "") -> list[Json]:
    if "items" in schema:
        return _rows(schema["items"], schemas, is_input=is_input, prefix=f"{prefix[:-1]}[].")
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    rows = []
    for name, field in schema.get("properties", {}).items():
        rows.append(_row(prefix + name, field, is_input and name in schema.get("required", ())))
        rows += _rows(field, schemas, is_input=is_input, prefix=f"{prefix}{name}.")
    return rows


def _row(name: str, schema: Json, is_required: bool) -> Json:
    words = schema.get("description", "")
    return {"name": name, "type": _type(schema), "is_required": is_required, "description": words}


def _type(schema: Json) -> str:
    if "anyOf" in schema:
        return " or ".join(_type(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return schema.get("format") or schema.get("type") or ("object" if "$ref" in schema else "any")
