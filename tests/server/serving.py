"""Starts `freshet serve` for tests. FRESHET names the program."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

PROGRAM = str(Path(os.environ["FRESHET"]).resolve())
# Only a test that is going to fail waits this long.
PATIENCE_SECONDS = 60


def environment(**variables):
    """The caller's own FRESHET_ settings must not reach the program."""
    return {name: value for name, value in os.environ.items() if not name.startswith("FRESHET_")} | variables


class Server:
    """A server on free ports of 127.0.0.1, in `folder`, with its database in `folder`/`database`.

    `port` is for HTTP and `pg_port` for PostgreSQL's protocol. `log` holds the lines of standard error.
    """

    def __init__(self, folder, *arguments, admin_password="", database="db"):
        self.folder = Path(folder)
        self.process = subprocess.Popen(
            [PROGRAM, "serve", "--db", database, "--port", "0", "--pg-port", "0", *map(str, arguments)],
            cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            env=environment(FRESHET_ADMIN_PASSWORD=admin_password),
        )
        self.log = []
        self.logged = threading.Condition()
        self.reader = threading.Thread(target=self.read_log, daemon=True)
        self.reader.start()
        try:
            self.expect("ready")
        except AssertionError:
            self.process.kill()
            raise
        ports = dict(re.findall(r"listening on (http|postgresql)s?://\S+:(\d+)", "\n".join(self.log)))
        self.port = int(ports.get("http", 0))
        self.pg_port = int(ports.get("postgresql", 0))

    def read_log(self):
        with self.process.stderr as lines:
            for line in lines:
                self.add_to_log(line.rstrip("\n"))
        self.add_to_log("(ended)")

    def add_to_log(self, line):
        with self.logged:
            self.log.append(line)
            self.logged.notify_all()

    def expect(self, line):
        """Waits until the server has logged the line."""
        with self.logged:
            self.logged.wait_for(lambda: line in self.log or "(ended)" in self.log, PATIENCE_SECONDS)
            if line not in self.log:
                raise AssertionError(f"the server did not log {line!r}:\n" + "\n".join(self.log))

    def stop(self):
        """Sends SIGTERM, and checks that the server ends well. Does nothing after kill()."""
        if self.process.returncode == -signal.SIGKILL:
            return
        self.process.terminate()
        try:
            self.expect("(ended)")
            if self.process.wait(PATIENCE_SECONDS) != 0:
                raise AssertionError(f"exit status {self.process.returncode}:\n" + "\n".join(self.log))
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.reader.join()


def make_certificate(folder):
    """Writes a certificate for localhost and 127.0.0.1, and its key. Returns their paths."""
    certificate, key = Path(folder, "server.crt"), Path(folder, "server.key")
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
         "-days", "2", "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
         "-out", certificate, "-keyout", key],
        check=True, capture_output=True,
    )
    return certificate, key


class ServerCase(unittest.TestCase):
    """Its cases share `server`, which is started with `arguments` and `admin_password`."""

    arguments = ()
    admin_password = ""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.server = Server(folder.name, *cls.arguments, admin_password=cls.admin_password)
        cls.addClassCleanup(cls.server.stop)

    def new_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def start_server(self, *arguments, folder=None, admin_password=""):
        """A server for this case alone."""
        server = Server(folder or self.new_folder(), *arguments, admin_password=admin_password)
        self.addCleanup(server.stop)
        return server
