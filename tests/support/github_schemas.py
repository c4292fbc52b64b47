"""Holds traffic with the GitHub stand-in against the API descriptions that GitHub publishes."""

import fcntl
import json
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import graphql
from graphql.execution.values import get_variable_values
from openapi_schema_validator import OAS30Validator, oas30_format_checker

from wloop_plugin_github.standin import Request

GIT = re.compile(r"/[^/]+/[^/]+/(info/refs|git-upload-pack|git-receive-pack)")
ERROR = {"$ref": "#/components/schemas/basic-error"}


@cache
def load(downloads: Path) -> "Schemas":
    rest = _fetch(downloads, "@octokit/openapi@24.0.0", "generated/api.github.com.json")
    types = _fetch(downloads, "@octokit/graphql-schema@16.0.0", "schema.json")
    # GitHub's schema breaks rules that graphql-core checks, though none that bear on a query.
    return Schemas(rest, graphql.build_client_schema(types, assume_valid=True))


def _fetch(downloads, package, member):
    kept = downloads / (re.sub(r"[@/]", "-", package[1:]) + ".json")
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=downloads) as scratch:
                command = ["npm", "pack", "--ignore-scripts", "--loglevel=error", package]
                subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
                whole = Path(scratch, "member")
                with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                    entry = next(each for each in archive if each.name == f"package/{member}")
                    whole.write_bytes(archive.extractfile(entry).read())
                whole.replace(kept)
    return json.loads(kept.read_bytes())


class Schemas:
    def __init__(self, rest, types):
        self.graphql = types
        self._rest = rest
        # A literal segment wins over a parameter, as /pulls/comments does over /pulls/{number}.
        templates = sorted(rest["paths"], key=lambda t: [p[:1] == "{" for p in t.split("/")])
        self._routes = [(re.compile(_pattern(t)), t) for t in templates]

    def problems(self, request: Request) -> list[str]:
        """What is wrong with the request and with its reply. Git's requests always pass."""
        if GIT.fullmatch(request.path):
            return []
        is_graphql = (request.method, request.path) == ("POST", "/graphql")
        found = self._graphql_problems(request) if is_graphql else self._rest_problems(request)
        return [f"{request.method} {request.path}: {problem}" for problem in found]

    def _rest_problems(self, request):
        # GitHub's redirects and Link headers use this form, which the description leaves out.
        path = re.sub(r"^/repositories/\d+", "/repos/owner/name", request.path)
        operation, values = self._operation(request.method.lower(), path)
        if operation is None:
            yield "no such route"
            return
        yield from self._parameter_problems(operation, values, request.query)
        yield from self._body_problems(operation, request.body)
        yield from self._reply_problems(operation, request)

    def _operation(self, method, path):
        for pattern, template in self._routes:
            operation = self._rest["paths"][template].get(method)
            if operation and (match := pattern.fullmatch(path)):
                names = re.findall(r"\{(.+?)\}", template)
                return operation, dict(zip(names, match.groups(), strict=True))
        return None, {}

    def _parameter_problems(self, operation, path_values, query):
        declared = [self._follow(parameter) for parameter in operation.get("parameters", [])]
        for place, given in ("path", path_values), ("query", query):
            parameters = {each["name"]: each for each in declared if each["in"] == place}
            for name in sorted(given.keys() - parameters.keys()):
                yield f"{place} parameter {name} is not declared"
            for name, parameter in parameters.items():
                if name in given:
                    schema = self._follow(parameter["schema"])
                    yield from self._check(f"{place} {name}", schema, _typed(given[name], schema))
                elif parameter.get("required"):
                    yield f"{place} parameter {name} is missing"

    def _body_problems(self, operation, body):
        declared = self._follow(operation.get("requestBody", {}))
        schema = _json_schema(declared)
        if body is None:
            if declared.get("required"):
                yield "the body is missing"
        elif schema is None:
            yield "the route takes no JSON body"
        else:
            yield from self._check("body", schema, body)
            yield from self._undeclared("body", schema, body)

    def _reply_problems(self, operation, request):
        if request.status in (None, 304):
            return
        declared = operation["responses"].get(str(request.status))
        if declared is None:
            # Any route can redirect or fail in ways that its description does not list.
            if request.status < 300:
                yield f"status {request.status} is not declared"
            else:
                yield from self._check("reply", ERROR, request.reply)
        elif schema := _json_schema(self._follow(declared)):
            wants_diff = re.search(r"\.diff\b", request.headers.get("accept", ""))
            if not (wants_diff and request.reply is None):
                yield from self._check("reply", schema, request.reply)

    def _check(self, label, schema, value):
        rooted = {"allOf": [schema], "components": self._rest["components"]}
        for error in OAS30Validator(rooted, format_checker=oas30_format_checker).iter_errors(value):
            # GitHub marks an enum as nullable without listing null among its values.
            if (
                error.validator == "enum"
                and error.instance is None
                and error.schema.get("nullable")
            ):
                continue
            yield f"{label}{error.json_path[1:]}: {error.message[:200]}"

    def _undeclared(self, label, schema, value):
        schema = self._follow(schema)
        if isinstance(value, list) and "items" in schema:
            for index, item in enumerate(value):
                yield from self._undeclared(f"{label}[{index}]", schema["items"], item)
        elif isinstance(value, dict) and "properties" in schema:
            for key, item in value.items():
                if key in schema["properties"]:
                    yield from self._undeclared(f"{label}.{key}", schema["properties"][key], item)
                elif not schema.get("additionalProperties"):
                    yield f"{label}.{key} is not declared"

    def _follow(self, node):
        while "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            node = self._rest[section][kind][name]
        return node

    def _graphql_problems(self, request):
        body = request.body if isinstance(request.body, dict) else {}
        for key in sorted(body.keys() - {"query", "variables", "operationName"}):
            yield f"body.{key} is not declared"
        try:
            document = graphql.parse(str(body.get("query", "")))
        except graphql.GraphQLError as error:
            yield error.message
            return
        errors = graphql.validate(self.graphql, document)
        operation = graphql.get_operation_ast(document, body.get("operationName"))
        if errors or operation is None:
            yield from [error.message for error in errors] or ["no operation is chosen"]
            return
        yield from _variable_problems(self.graphql, operation, body.get("variables") or {})
        if request.status == 200:
            yield from _answer_problems(self.graphql, document, operation, request.reply)
        elif request.status is not None:
            yield from self._check("reply", ERROR, request.reply)


def _pattern(template):
    # The name of a branch can hold slashes.
    return re.sub(r"\{.+?\}", "([^/]+)", template.replace("{ref}/", "(.+)/"))


def _json_schema(declared):
    return declared.get("content", {}).get("application/json", {}).get("schema")


def _typed(text, schema):
    if schema.get("type") == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    if schema.get("type") == "boolean":
        return {"true": True, "false": False}.get(text, text)
    return text


def _variable_problems(schema, operation, variables):
    definitions = operation.variable_definitions or ()
    for name in sorted(variables.keys() - {each.variable.name.value for each in definitions}):
        yield f"variable ${name} is not declared"
    coerced = get_variable_values(schema, definitions, variables)
    if isinstance(coerced, list):
        yield from (error.message for error in coerced)


def _answer_problems(schema, document, operation, reply):
    reply = reply if isinstance(reply, dict) else {}
    if not all(isinstance(error.get("message"), str) for error in reply.get("errors", [])):
        yield "reply.errors: an error has no message"
    if reply.get("data") is not None:
        root = schema.get_root_type(operation.operation)
        walk = _Answer(schema, document)
        yield from walk.problems("reply.data", root, [operation.selection_set], reply["data"])
    elif not reply.get("errors"):
        yield "the reply has neither data nor errors"


class _Answer:
    """Compares the data of a GraphQL reply with what the query selected."""

    def __init__(self, schema, document):
        self._schema = schema
        self._fragments = {
            each.name.value: each
            for each in document.definitions
            if isinstance(each, graphql.FragmentDefinitionNode)
        }

    def problems(self, label, kind, selections, value):
        if value is None:
            return [f"{label} cannot be null"] if graphql.is_non_null_type(kind) else []
        kind = graphql.get_nullable_type(kind)
        if graphql.is_leaf_type(kind):
            try:
                kind.parse_value(value)
            except graphql.GraphQLError as error:
                return [f"{label}: {error.message}"]
            return []
        if not isinstance(value, list if graphql.is_list_type(kind) else dict):
            return [f"{label} is not a {kind}"]
        if isinstance(value, list):
            return [
                problem
                for index, item in enumerate(value)
                for problem in self.problems(f"{label}[{index}]", kind.of_type, selections, item)
            ]
        # A reply need not say which type it holds, so the one that fits best is taken.
        abstract = graphql.is_abstract_type(kind)
        kinds = self._schema.get_possible_types(kind) if abstract else [kind]
        return min((list(self._object(label, each, selections, value)) for each in kinds), key=len)

    def _object(self, label, kind, selections, value):
        selected = {}
        for field in self._fields(kind, selections):
            selected.setdefault((field.alias or field.name).value, []).append(field)
        for key in sorted(value.keys() - selected.keys()):
            yield f"{label}.{key} was not selected"
        for key, fields in selected.items():
            name = fields[0].name.value
            if key not in value:
                if not all(field.directives for field in fields):
                    yield f"{label}.{key} is missing"
            elif name != "__typename":
                inner = [field.selection_set for field in fields]
                yield from self.problems(
                    f"{label}.{key}", kind.fields[name].type, inner, value[key]
                )

    def _fields(self, kind, selections):
        for node in (node for each in selections for node in each.selections):
            if isinstance(node, graphql.FieldNode):
                yield node
                continue
            spread = isinstance(node, graphql.FragmentSpreadNode)
            fragment = self._fragments[node.name.value] if spread else node
            named = fragment.type_condition
            condition = self._schema.get_type(named.name.value) if named else kind
            if graphql.is_type_sub_type_of(self._schema, kind, condition):
                yield from self._fields(kind, [fragment.selection_set])
