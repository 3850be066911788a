"""HTTP clients for the tests. Each reply of the REST API is checked against docs/openapi.json."""

import base64
import http.client
import json
import re
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from serving import PATIENCE_SECONDS, ServerCase

OPENAPI = json.loads((Path(__file__).parents[2] / "docs" / "openapi.json").read_text())
JSON_TYPES = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "null": type(None),
}
# It would take hours.
ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000) AS g(i) WHERE i % 7 = 9"


def resolved(node):
    if "$ref" not in node:
        return node
    found = OPENAPI
    for name in node["$ref"].split("/")[1:]:
        found = found[name]
    return found


def faults(value, schema):
    """What is wrong with a value, by the part of JSON Schema that the description uses."""
    schema = resolved(schema)
    if "oneOf" in schema and sum(not list(faults(value, choice)) for choice in schema["oneOf"]) != 1:
        yield f"{value!r} fits none of its choices"
    types = schema.get("type", list(JSON_TYPES))
    if not any(
        isinstance(value, JSON_TYPES[name]) for name in ([types] if isinstance(types, str) else types)
    ):
        yield f"{value!r} is not {types}"
    elif value not in schema.get("enum", [value]):
        yield f"{value!r} is not listed"
    elif "items" in schema:
        for item in value:
            yield from faults(item, schema["items"])
    elif "properties" in schema:
        yield from (f"{name} is missing" for name in schema.get("required", []) if name not in value)
        for name, member in value.items():
            known = schema["properties"].get(name)
            yield from [f"{name} is not described"] if known is None else faults(member, known)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def data(self):
        assert self.status < 300, self.text
        return self.json["data"]


def check_is_described(method, target, answer):
    for path, operations in OPENAPI["paths"].items():
        if (
            re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), target.partition("?")[0])
            and method.lower() in operations
        ):
            responses = operations[method.lower()]["responses"]
            content = resolved(responses["default" if answer.status >= 400 else str(answer.status)]).get(
                "content"
            )
            kind = answer.headers.get_content_type()
            schema = content[kind]["schema"] if content else None
            problems = list(faults(answer.json, schema)) if kind == "application/json" else []
            assert not problems, f"{method} {target}: {problems} in {answer.text[:1000]}"


class Client:
    """One connection, which is opened again whenever the server has closed it."""

    def __init__(self, port, user=None, password="", tls=None):
        self.connection = (
            http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS, context=tls)
            if tls
            else http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        )
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.headers = {"Authorization": f"Basic {login}"} if user else {}

    def close(self):
        self.connection.close()

    def send(self, method, target, body=None, headers=None):
        """A dict or a list is sent as JSON, and an iterator in chunks."""
        body = json.dumps(body) if isinstance(body, (dict, list)) else body
        self.connection.request(
            method, target, body.encode() if isinstance(body, str) else body, self.headers | (headers or {})
        )

    def open(self, *arguments, **options):
        """Leaves the body to be read."""
        self.send(*arguments, **options)
        return self.connection.getresponse()

    def request(self, method, target, body=None, headers=None):
        response = self.open(method, target, body, headers)
        answer = Answer(response.status, response.headers, response.read())
        check_is_described(method, target, answer)
        return answer

    def get(self, target, headers=None):
        return self.request("GET", target, headers=headers)

    def post(self, target, body=None, headers=None):
        return self.request("POST", target, body, headers)

    def sql(self, sql, *params, **members):
        """The rows."""
        return self.post("/api/v1/sql", {"sql": sql, "params": params, **members}).data["rows"]

    def metric(self, series):
        found = re.search(rf"^{re.escape(series)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return int(found[1]) if found else 0


def next_event(response):
    """The name, the data and the id of a server-sent event; nothing at the end."""
    fields = {}
    while line := response.readline().decode():
        if line == "\n" and "data" in fields:
            return fields["event"], json.loads(fields["data"]), fields.get("id")
        name, _, value = line.rstrip("\n").partition(":")
        fields[name] = value.removeprefix(" ")
    return None


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class HttpCase(ServerCase):
    """`client` is admin's."""

    def setUp(self):
        self.client = self.connect(
            user="admin" if self.admin_password else None, password=self.admin_password
        )

    def connect(self, server=None, **options):
        client = Client((server or self.server).port, **options)
        self.addCleanup(client.close)
        return client

    def raw_socket(self, server=None):
        opened = socket.create_connection(("127.0.0.1", (server or self.server).port), PATIENCE_SECONDS)
        self.addCleanup(opened.close)
        return opened

    def answer_on(self, opened):
        response = http.client.HTTPResponse(opened)
        response.begin()
        with response:
            return Answer(response.status, response.headers, response.read())

    def assert_error(self, answer, status, code, message=""):
        self.assertEqual(
            (answer.status, answer.json.get("error", {}).get("code")), (status, code), answer.text
        )
        self.assertIn(message, answer.json["error"]["message"])
        return answer.json["error"]
