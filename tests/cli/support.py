"""What the tests of the freshet program share. FRESHET names the program."""

import os
import select
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = str(Path(os.environ["FRESHET"]).resolve())
# Only a test that is going to fail waits this long.
PATIENCE_SECONDS = 60


class ProgramCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_program(self, *arguments, stdin="", status=0):
        """Returns standard output and standard error."""
        done = subprocess.run(
            [PROGRAM, *arguments], input=stdin.encode(), capture_output=True, cwd=self.folder,
            timeout=PATIENCE_SECONDS,
        )
        self.assertEqual(done.returncode, status, done.stderr.decode())
        return done.stdout.decode(), done.stderr.decode()

    def start(self, *arguments, **options):
        process = subprocess.Popen([PROGRAM, *arguments], cwd=self.folder, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process


class Watcher:
    """Reads a running program's output."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.unread = b""

    def expect(self, text):
        """Waits for the text, and returns everything up to its end."""
        wanted = text.encode()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while wanted not in self.unread:
            if not (more := self.read(deadline - time.monotonic())):
                raise AssertionError(f"wanted {text!r}, got {self.unread[-2000:]!r}")
            self.unread += more
        before, _, self.unread = self.unread.partition(wanted)
        return before.decode() + text

    def read(self, seconds):
        if seconds <= 0 or not select.select([self.descriptor], [], [], seconds)[0]:
            return b""
        try:
            return os.read(self.descriptor, 1 << 16)
        except OSError:  # how a terminal says that its program has ended
            return b""
