"""The program with --server gives what it gives with --db."""

import os
import pty
import select
import signal
import subprocess
import unittest

from http_support import ENDLESS, HttpCase
from serving import PATIENCE_SECONDS, PROGRAM, environment, make_certificate

NOW = ("--now", "2026-06-01T13:00:00Z")
EVENTS = b"".join(
    b'{"ts": %d, "level": "error", "app": "a%d", "ms": %d}\n' % (1780315200 + n, n % 2, n) for n in range(50)
)


def run(*arguments, stdin=b"", **variables):
    done = subprocess.run(
        [PROGRAM, *arguments],
        input=stdin,
        capture_output=True,
        env=environment(**variables),
        timeout=PATIENCE_SECONDS,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


class SameAsLocal(HttpCase):
    def setUp(self):
        self.local = ("--db", str(self.new_folder()), *NOW)
        self.remote = ("--server", f"http://127.0.0.1:{self.start_server(*NOW).port}")

    def compare(self, *arguments, stdin=b"", status=0):
        local = run(*self.local, *arguments, stdin=stdin)
        self.assertEqual(local[0], status, local)
        self.assertEqual(run(*self.remote, *arguments, stdin=stdin), local)
        return local[1] + local[2]

    def test_logs_and_their_views(self):
        self.compare("mv", "list")
        self.compare("ingest", "-", "--source", "a&b c", "--retention", "30d", stdin=EVENTS + b"\xff odd\n")
        self.compare(
            "mv", "create", "errors", "level=error | timechart span=1h count by app", "--retention", "7d"
        )
        self.compare("mv", "create", "total", "from errors | stats sum(count)")
        self.assertIn(
            "Accelerated by errors",
            self.compare("query", "level=error | stats count by app", "--since", "1d"),
        )
        for name in ("table", "csv", "json", "ndjson"):
            for command in (("query", "* | head 3"), ("mv", "list"), ("mv", "status", "errors")):
                self.compare("-F", name, *command)
        for action in ("pause", "resume", "backfill"):
            self.compare("mv", action, "errors")
        self.assertIn("^", self.compare("query", "* | stast count", "--since", "1h", status=1))
        self.compare("query", '"open', "--to", "now", status=1)
        self.compare("mv", "status", "nothing", status=1)
        self.compare("mv", "drop", "errors", "--force", status=1)
        self.compare("mv", "drop", "errors", "--dry-run")
        self.compare("mv", "drop", "errors", "--force", "--cascade")

    def test_scripts(self):
        self.compare("-c", "CREATE TABLE t (n INT, s TEXT); SET dialect = 'clickhouse'", "-c", "SELECT 1 / 2")
        self.compare(
            stdin=b"BEGIN; INSERT INTO t VALUES (1, E'\\u001b\\u00e9'); SELECT * FROM t;"
            b"COMMIT; BEGIN; DELETE FROM t;"
        )
        self.assertIn(
            "<stdin>:2:8", self.compare(stdin=b"SELECT * FROM t;\nSELECT m FROM t; SELECT 2", status=1)
        )
        self.compare(stdin=b"DROP TABLE IF EXISTS nothing; SELECT '\xff'", status=1)
        self.assertIn(
            "change at commit",
            self.compare("-c", "SUBSCRIBE TO t; UPDATE t SET n = 2; UNSUBSCRIBE; UPDATE t SET n = 3"),
        )
        late = (
            "SELECT (CASE WHEN i < 60000 THEN '1' ELSE 'x' END)::INT FROM generate_series(1, 60000) AS g(i)"
        )
        self.assertIn("incomplete", self.compare("-F", "csv", "-c", late, status=1))


class Remote(HttpCase):
    def test_credentials_and_certificates(self):
        folder = self.new_folder()
        certificate, key = make_certificate(folder)
        port = self.start_server("--tls-cert", certificate, "--tls-key", key, admin_password="p@ss").port
        (folder / "password").write_text("p@ss\n")
        query, url, trust = (
            ("-F", "csv", "-c", "SELECT 7 AS n"),
            f"https://localhost:{port}",
            ("--ca-cert", certificate),
        )
        for outcome in (
            run("--server", url, *trust, *query, FRESHET_PASSWORD="p@ss"),
            run("--server", url, *trust, "--user", "admin", "--password-file", folder / "password", *query),
            run("--server", f"https://admin:p%40ss@localhost:{port}/", *trust, *query),
        ):
            self.assertEqual(outcome, (0, "n\n7\n", ""))
        for arguments, message in (
            ((url, *trust), "--user"),
            ((url,), "not trusted"),
            ((f"localhost:{port}",), "only HTTPS"),
            (("ftp://localhost",), "not the address"),
            (("localhost:99999999999",), "not the address"),
        ):
            status, _, errors = run("--server", *arguments, *query)
            self.assertEqual(status, 1)
            self.assertIn(message, errors)

    def test_what_cannot_work_is_refused(self):
        server = self.start_server()
        server.stop()
        url = f"127.0.0.1:{server.port}"
        for arguments, message in (
            (("query", "*"), "cannot connect"),
            (("check",), "does not work with --server"),
            (("--db", "x", "query", "*"), "excludes"),
        ):
            self.assertIn(message, run("--server", url, *arguments)[2])

    def test_the_shell_keeps_its_session_through_ctrl_c_and_shows_others_changes(self):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        shell = subprocess.Popen(
            [PROGRAM, "--server", f"127.0.0.1:{self.server.port}", "-F", "csv"],
            stdin=its_end,
            stdout=its_end,
            stderr=its_end,
            env=environment(XDG_STATE_HOME=str(self.new_folder()), TERM="dumb"),
        )
        os.close(its_end)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)

        def expect(*texts):
            seen = b""
            while not all(text in seen for text in texts) or not seen.endswith(b"freshet> "):
                self.assertTrue(select.select([terminal], [], [], PATIENCE_SECONDS)[0], seen)
                seen += os.read(terminal, 4096)

        expect()
        os.write(terminal, b"CREATE TABLE live (n INT); SUBSCRIBE TO live;\n")
        expect(b"_commit,_weight,n")
        self.client.sql("INSERT INTO live VALUES (41 + 1)")
        expect(b",1,42")
        os.write(terminal, f"UNSUBSCRIBE; BEGIN; INSERT INTO live VALUES (1); {ENDLESS};\n".encode())
        seen = b""
        while b"ok, 1 row" not in seen:
            seen += os.read(terminal, 4096)
        shell.send_signal(signal.SIGINT)
        expect(b"error: interrupted")
        os.write(terminal, b"COMMIT; SELECT sum(n) * 100 FROM live;\n")
        expect(b"4300")


if __name__ == "__main__":
    unittest.main()
