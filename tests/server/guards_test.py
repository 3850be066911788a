"""Who may use the HTTP port, and for what."""

import socket
import ssl
import subprocess
import unittest
from urllib.parse import quote

from http_support import OPENAPI, HttpCase, next_event
from serving import PATIENCE_SECONDS, PROGRAM, environment, make_certificate

ROUTES = [
    (method.upper(), path.replace("{", "").replace("}", ""))
    for path, operations in OPENAPI["paths"].items()
    for method in operations
    if method != "parameters"
]
ROUTES += [
    ("GET", "/?query=SELECT+1"),
    ("POST", "/?query=SELECT+1"),
    ("GET", "/ping"),
    ("POST", "/ksql"),
    ("POST", "/query-stream"),
    ("POST", "/close-query"),
]
PUBLIC = {"/api/v1", "/api/v1/health", "/health", "/ping"}


class WithoutPassword(HttpCase):
    arguments = ("--allow-origin", "http://app.test:5173", "--allow-host", "proxy.test")

    def refused_start(self, *arguments):
        done = subprocess.run(
            [PROGRAM, "serve", "--no-pg", *arguments],
            capture_output=True,
            text=True,
            env=environment(),
            timeout=PATIENCE_SECONDS,
        )
        self.assertEqual(done.returncode, 1)
        return done.stderr

    def test_bad_settings_keep_the_server_from_starting(self):
        self.assertIn("admin has no password", self.refused_start("--port", "0", "--listen", "0.0.0.0"))
        self.assertIn("already in use", self.refused_start("--port", str(self.server.port)))
        self.assertIn("not an origin", self.refused_start("--port", "0", "--allow-origin", "*"))
        self.assertIn(
            "No such file", self.refused_start("--port", "0", "--tls-cert", "no.crt", "--tls-key", "no.key")
        )

    def test_no_route_serves_a_page_of_another_origin(self):
        for headers in (
            {"Origin": "http://other.test"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
            {"Referer": "http://other.test/page"},
            {"Host": "0.0.0.0"},
            {"Host": "127.0.0.1.other.test"},
            {"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"},
        ):
            for method, path in ROUTES + [("OPTIONS", "/api/v1/sql")]:
                answer = self.client.request(method, path, headers=headers)
                self.assertEqual(
                    (answer.status, answer.headers["Access-Control-Allow-Origin"]),
                    (403, None),
                    (path, headers),
                )

    def test_the_address_bar_and_what_is_allowed_get_in(self):
        for headers in (
            {"Sec-Fetch-Site": "none"},
            {"Host": "LOCALHOST:9"},
            {"Host": "[::1]:9"},
            {"Host": "proxy.test"},
        ):
            self.assertEqual(self.client.get("/api/v1/views", headers).status, 200, headers)
        page = {"Origin": "http://app.test:5173", "Sec-Fetch-Site": "cross-site"}
        asked = self.client.request(
            "OPTIONS", "/api/v1/sql", headers=page | {"Access-Control-Request-Headers": "authorization"}
        )
        self.assertEqual(
            (asked.status, asked.headers["Access-Control-Allow-Headers"]), (204, "authorization")
        )
        answer = self.client.post("/api/v1/sql", "SELECT 1", page)
        self.assertEqual(
            (answer.status, answer.headers["Access-Control-Allow-Origin"]), (200, page["Origin"])
        )

    def test_the_servers_files_are_out_of_reach(self):
        (self.server.folder / "private.csv").write_text("n\n1\n")
        self.client.sql("CREATE TABLE files (n INT)")
        session = self.client.post("/api/v1/sessions").data["id"]
        for sql in ("COPY files FROM 'private.csv'", "COPY files TO 'written.csv'"):
            for target, body in (
                ("/api/v1/sql", sql),
                ("/", sql),
                ("/ksql", {"ksql": sql}),
                (f"/api/v1/sessions/{session}/console", sql),
            ):
                self.assertIn("does not allow COPY", self.client.post(target, body).text)
        self.assertFalse((self.server.folder / "written.csv").exists())
        self.assertEqual(self.client.get("/../private.csv").status, 404)

    def test_a_stranger_is_admin_until_there_is_a_password_but_a_user_never_is(self):
        server = self.start_server()
        self.assertEqual(self.connect(server, user="default").sql("SELECT current_user"), [["admin"]])
        admin = self.connect(server)
        admin.sql("CREATE USER ann WITH PASSWORD 'a'; CREATE USER locked")
        self.assertEqual(self.connect(server, user="ann", password="a").sql("SELECT current_user"), [["ann"]])
        for user in ("ann", "locked"):
            self.assert_error(self.connect(server, user=user).get("/metrics"), 401, "UNAUTHORIZED")
        admin.sql("ALTER USER admin WITH PASSWORD 'new'")
        self.assert_error(admin.get("/metrics"), 401, "UNAUTHORIZED")

    def test_https_is_the_only_way_in_with_a_certificate(self):
        folder = self.new_folder()
        certificate, key = make_certificate(folder)
        (folder / "password").write_text("from a file\n")
        server = self.start_server(
            "--tls-cert", certificate, "--tls-key", key, "--admin-password-file", folder / "password"
        )
        login = {
            "user": "admin",
            "password": "from a file",
            "tls": ssl.create_default_context(cafile=certificate),
        }
        client = self.connect(server, **login)
        client.post("/api/v1/ingest/raw", "a line\n" * 20_000)
        events = self.connect(server, **login).open("GET", "/api/v1/subscribe?name=main")
        self.assertEqual(len(next_event(events)[1]["added"]), 20_000)
        client.post("/api/v1/ingest/raw", "one more")
        self.assertEqual(next_event(events)[1]["added"][0]["_raw"], "one more")
        self.assert_error(self.connect(server).get("/health"), 400, "VALIDATION_ERROR", "HTTPS")
        self.assertRaises((ssl.SSLError, socket.error), self.connect(tls=login["tls"]).get, "/health")


class WithPassword(HttpCase):
    admin_password = "s3:cr\u00e9t"

    def test_every_route_but_health_needs_a_login(self):
        for login in (
            {},
            {"user": "admin"},
            {"user": "admin", "password": "s3"},
            {"user": "nobody", "password": "x"},
        ):
            stranger = self.connect(**login)
            for method, path in ROUTES if not login else ROUTES[-7:]:
                answer = stranger.request(method, path)
                self.assertEqual(answer.status, 200 if path in PUBLIC else 401, path)
                self.assertEqual("WWW-Authenticate" in answer.headers, path not in PUBLIC)
        for header in ("Basic !!!", "Basic", "Basic ====", "Bearer abc"):
            self.assertEqual(self.connect().get("/metrics", {"Authorization": header}).status, 401)

    def test_clickhouses_own_ways_to_log_in(self):
        self.client.sql("CREATE USER ch WITH PASSWORD 'p&w'")
        stranger, target = self.connect(), "/?query=SELECT+current_user"
        self.assertEqual(
            stranger.get(target, {"X-ClickHouse-User": "ch", "X-ClickHouse-Key": "p&w"}).text, "ch\n"
        )
        self.assertEqual(stranger.get(f"{target}&user=ch&password=p%26w").text, "ch\n")
        self.assertEqual(stranger.get(f"{target}&user=ch").headers["X-ClickHouse-Exception-Code"], "516")

    def test_a_remembered_password_ends_with_the_password_or_the_user(self):
        self.client.sql("CREATE USER bob WITH PASSWORD 'old'")
        old, new = (self.connect(user="bob", password=password) for password in ("old", "new"))
        self.assertEqual([client.get("/metrics").status for client in (old, old, new)], [200, 200, 401])
        self.client.sql("ALTER USER bob WITH PASSWORD $1", "new")
        self.assertEqual([client.get("/metrics").status for client in (old, new)], [401, 200])
        self.client.sql("DROP USER bob")
        self.assertEqual(new.get("/metrics").status, 401)

    def test_grants_hold_on_every_route(self):
        self.client.post("/api/v1/ingest/raw", "pin=1234")
        self.client.post("/api/v1/views", {"name": "hidden", "q": "* | stats count by pin"})
        self.client.sql(
            "CREATE TABLE pay (name TEXT, wage INT); INSERT INTO pay VALUES ('a', 1234);"
            "CREATE USER eve WITH PASSWORD 'e'; GRANT SELECT ON pay(name) TO eve"
        )
        eve = self.connect(user="eve", password="e")
        for method, target, body in (
            ("POST", "/api/v1/ingest", [{"event": "x"}]),
            ("POST", "/api/v1/ingest/raw", "x"),
            ("POST", "/api/v1/query", {"q": "* | stats count by pin"}),
            ("POST", "/api/v1/views", {"name": "v", "q": "*"}),
            ("POST", "/api/v1/sql", "SELECT wage FROM pay"),
            ("GET", "/api/v1/subscribe?name=pay", None),
            ("POST", "/api/v1/subscribe", "SELECT max(wage) FROM pay"),
            ("GET", "/?query=" + quote("SELECT * FROM pay"), None),
            ("POST", "/", "INSERT INTO pay FORMAT CSV\nb,2"),
            ("POST", "/ksql", {"ksql": "DROP TABLE pay;"}),
            ("POST", "/query-stream", {"sql": "SELECT wage FROM pay;"}),
            ("POST", "/query-stream", {"sql": "SELECT wage FROM pay EMIT CHANGES;"}),
        ):
            answer = eve.request(method, target, body)
            self.assertEqual(answer.status, 403, (target, answer.text))
            self.assertIn("Access denied for eve", answer.text)
        for method, tail, body in (
            ("GET", "", None),
            ("PATCH", "", {"paused": True}),
            ("DELETE", "", None),
            ("GET", "/backfill", None),
            ("POST", "/backfill", None),
            ("GET", "/subscribe", None),
        ):
            self.assertEqual(eve.request(method, f"/api/v1/views/hidden{tail}", body).status, 404)
        for answer in (
            eve.get("/api/v1/views"),
            eve.get("/metrics"),
            eve.post("/ksql", {"ksql": "SHOW TABLES;"}),
        ):
            self.assertEqual((answer.status, "hidden" in answer.text.lower()), (200, False))
        self.assertEqual(eve.sql("SELECT name FROM pay"), [["a"]])
        events = eve.open("POST", "/api/v1/subscribe", "SELECT name FROM pay")
        self.assertEqual(next_event(events)[1]["added"], [{"name": "a"}])
        self.client.sql("REVOKE SELECT ON pay(name) FROM eve; INSERT INTO pay VALUES ('b', 2)")
        self.assertEqual(next_event(events)[1]["error"]["code"], "FORBIDDEN")

    def test_a_session_or_a_push_query_is_its_users_alone(self):
        self.client.sql("CREATE USER sam WITH PASSWORD 's'; CREATE TABLE pushed (n INT)")
        sam = self.connect(user="sam", password="s")
        session = self.client.post("/api/v1/sessions").data["id"]
        self.assert_error(sam.post(f"/api/v1/sql?session={session}", "SELECT 1"), 404, "NOT_FOUND")
        self.assertEqual(sam.post(f"/?session_id={session}", "SELECT current_user").text, "sam\n")
        header = self.client.open(
            "POST", "/query-stream", {"sql": "SELECT * FROM pushed EMIT CHANGES;"}
        ).readline()
        self.assertEqual(sam.post("/close-query", header).status, 400)


if __name__ == "__main__":
    unittest.main()
