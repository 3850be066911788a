"""The freshet program on a terminal."""

import fcntl
import os
import pty
import termios
import time
import unittest

from support import PATIENCE_SECONDS, ProgramCase, Watcher

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


class TerminalCase(ProgramCase):
    def open_terminal(self, *arguments):
        self.terminal, other_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.process = self.start(
            *arguments, stdin=other_end, stdout=other_end, stderr=other_end, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env=dict(os.environ, TERM="xterm", LC_ALL="C", HOME=str(self.folder), XDG_STATE_HOME=""),
        )
        os.close(other_end)
        self.expect = Watcher(self.terminal).expect

    def press(self, keys):
        os.write(self.terminal, keys.encode())

    def assert_ends_well(self):
        self.assertEqual(self.process.wait(PATIENCE_SECONDS), 0)


class Shell(TerminalCase):
    def setUp(self):
        super().setUp()
        self.open_shell()

    def open_shell(self):
        self.open_terminal()
        self.await_prompt()

    def await_prompt(self, prompt="freshet> "):
        shown = self.expect(prompt)
        # The prompt appears just before the editor takes over the terminal.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while termios.tcgetattr(self.terminal)[3] & termios.ICANON and time.monotonic() < deadline:
            time.sleep(0.01)
        return shown

    def enter(self, line, prompt="freshet> "):
        self.press(line + "\r")
        return self.await_prompt(prompt)

    def test_a_statement_spans_lines_until_its_semicolon(self):
        self.enter("SELECT 6 * 7 AS n, 'é;", "...> ")
        self.assertIn(" 42 | é;\\n日\r\n(1 row)", self.enter("日' AS s; /* a /* nested */ comment */"))
        self.press(CTRL_D)
        self.assert_ends_well()

    def test_an_error_does_not_end_the_shell(self):
        self.assertIn("<shell>:1:1: error: ", self.enter("SELEC 1;"))
        self.assertIn(".help lists", self.enter(".nonsense"))
        self.assertIn(".help lists", self.enter("\\d trades"))
        self.assertIn("42", self.enter("SELECT 6 * 7;"))
        self.press(".quit\r")
        self.assert_ends_well()

    def test_a_subscription_stays_open_until_it_is_ended(self):
        self.enter("CREATE TABLE t (n INT);")
        self.assertIn("subscription 1: snapshot at commit 1", self.enter("SUBSCRIBE TO t;"))
        self.assertIn("       2 |       1 | 42\r\n", self.enter("INSERT INTO t VALUES (6 * 7);"))
        self.enter("UNSUBSCRIBE;")
        self.assertNotIn("subscription", self.enter("DELETE FROM t;"))

    def test_events_come_while_the_shell_waits(self):
        self.enter("CREATE TABLE t (ts TIMESTAMP, n INT) TIMESTAMP(ts);")
        self.enter("SELECT n FROM t WHERE ts > now() - INTERVAL '1 second' EMIT CHANGES;")
        self.press("INSERT INTO t VALUES (now(), 6 * 7);\r")
        self.expect("-1 | 42")
        self.press("SELECT 'é' || 8 * 9;\r")
        self.expect("é72")
        self.await_prompt()
        self.press("nonsense")
        self.expect("nonsense")
        self.press(CTRL_C)
        self.await_prompt()
        self.press(CTRL_D)
        self.assert_ends_well()

    def test_history_outlives_the_shell(self):
        self.enter("SELECT 6", "...> ")
        self.enter("* 7;")
        self.press(CTRL_D)
        self.assert_ends_well()
        self.assertEqual((self.folder / ".local/state/freshet/history").stat().st_mode & 0o777, 0o600)
        self.open_shell()
        self.assertIn("42", self.enter(UP))

    def test_ctrl_c_drops_what_was_typed(self):
        self.enter("SELECT 'unfinished", "...> ")
        self.press(CTRL_C)
        self.await_prompt()
        self.assertIn("42", self.enter("SELECT 6 * 7;"))

    def test_ctrl_c_stops_a_statement(self):
        endless = "SELECT count(*) FROM generate_series(1, 900000000000000) AS g(i) WHERE i % 7 = 1"
        self.press(f"SELECT 1; {endless};\r")
        self.expect("(1 row)")
        time.sleep(0.5)
        self.press(CTRL_C)
        self.assertIn("interrupted", self.await_prompt())
        self.assertIn("42", self.enter("SELECT 6 * 7;"))

    def test_dot_commands(self):
        (self.folder / "s.sql").write_text("CREATE TABLE quotes (a INT); INSERT INTO quotes VALUES (1), (2)")
        self.assertIn(".timer on|off", self.enter(".help"))
        self.assertIn("ok, 2 rows", self.enter(".read s.sql"))
        self.assertIn("quotes", self.enter(".tables"))
        self.enter(".format ndjson")
        self.enter(".timer on")
        self.assertRegex(self.enter("SELECT 1 AS a;"), r'\{"a":1\}\r\ntime: [\d.]+ ms')

    def test_the_words_of_other_shells(self):
        self.assertIn(".timer on|off", self.enter("help"))
        self.enter("SELECT 6 * 7 AS", "...> ")
        self.enter("exit", "...> ")
        self.assertIn("42", self.enter(";"))
        for word in ("exit", "QUIT ;", "\\q"):
            self.press(word + "\r")
            self.assert_ends_well()
            self.open_shell()


class Import(TerminalCase):
    def test_a_long_one_shows_its_progress(self):
        os.mkfifo(self.folder / "rows.csv")
        self.open_terminal("import", "t", "rows.csv")
        watcher = Watcher(self.terminal)
        with open(self.folder / "rows.csv", "w", buffering=1) as rows:
            rows.write("n\n")
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (shown := watcher.read(0.05)) and time.monotonic() < deadline:
                rows.write("1\n")
        self.assertIn(b"reading rows.csv: 0 MB", shown)
        self.assertIn("\r\x1b[K", watcher.expect("imported"))
        self.assert_ends_well()


class Demo(TerminalCase):
    def test_it_redraws_until_ctrl_c(self):
        self.open_terminal("demo")
        self.expect("Ctrl-C stops.")
        self.assertRegex(self.expect("Ctrl-C stops."), r"\x1b\[\d+A")
        self.press(CTRL_C)
        self.expect(" ticker | true |")
        self.assert_ends_well()


if __name__ == "__main__":
    unittest.main()
