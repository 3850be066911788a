"""The freshet program on a directory: reopening, the lock, damage, backups and the memory limit."""

import subprocess
import unittest

from support import PATIENCE_SECONDS, ProgramCase, Watcher

SCHEMA = """CREATE TABLE t (ts TIMESTAMP, k SYMBOL, n BIGINT) TIMESTAMP(ts) PARTITION BY DAY;
CREATE LIVE VIEW v FLUSH EVERY 1s START FROM BEGINNING AS
SELECT ts, k, sum(n) OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) AS total FROM t;"""


def insert(first, last, value="i"):
    """A row each millisecond."""
    return f"""INSERT INTO t SELECT TIMESTAMP '2026-01-01' + i * INTERVAL '1 millisecond', 'a', {value}
               FROM generate_series({first}, {last}) AS g(i);"""


class StorageCase(ProgramCase):
    def values(self, sql, *options, db="db"):
        """The lines that the one query gives, without its header."""
        return self.run_program("--db", db, "--format", "csv", *options, stdin=sql)[0].splitlines()[1:]

    def fault(self, *arguments):
        output, messages = self.run_program(*arguments, status=1)
        self.assertEqual(output, "")
        return messages

    def hold(self, sql, *options):
        """Leaves the program running, once it has run the statements."""
        process = self.start("--db", "db", *options, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        process.stdin.write(f"{sql} SELECT 'ready';".encode())
        Watcher(process.stdout.fileno()).expect("(1 row)")
        return process


class Reopening(StorageCase):
    def test_rows_and_window_state_last_in_every_sync_mode(self):
        for mode in ["full", "interval", "off"]:
            with self.subTest(mode):
                self.values(SCHEMA + insert(1, 2), "--sync", mode, db=mode)
                self.assertEqual(self.values(insert(3, 3) + "SELECT total FROM v", db=mode), ["1", "3", "5"])

    def test_commits_before_an_error_last(self):
        self.run_program("--db", "db", stdin=SCHEMA + insert(1, 2) + "SELEC;" + insert(3, 3), status=1)
        self.assertEqual(self.values("SELECT total FROM v"), ["1", "3"])

    def test_imports_add_up(self):
        for rows in ["a\n1\n2\n", "a\n4\n"]:
            self.run_program("--db", "db", "import", "t", "-", stdin=rows)
        self.assertEqual(self.values("SELECT sum(a) FROM t"), ["7"])

    def test_a_second_process_is_refused_until_the_first_ends(self):
        first = self.hold(SCHEMA + insert(1, 2))
        for arguments in [["-c", "SELECT 1"], ["check"], ["backup", "copy"]]:
            self.assertIn("open elsewhere", self.fault("--db", "db", *arguments))
        first.stdin.close()
        self.assertEqual(first.wait(PATIENCE_SECONDS), 0)
        self.assertEqual(self.values("SELECT total FROM v"), ["1", "3"])

    def test_a_killed_process_leaves_its_commits_and_no_lock(self):
        first = self.hold(SCHEMA + insert(1, 2))
        first.kill()
        first.wait(PATIENCE_SECONDS)
        self.assertEqual(self.values(insert(3, 3) + "SELECT total FROM v"), ["1", "3", "5"])

    def test_usage(self):
        (self.folder / "plain").write_text("not a directory")
        for arguments, mention in [
            (["--db", "db", "--sync", "sometimes"], "sometimes"),
            (["--sync", "off"], "--db"),
            (["check"], "--db"),
            (["backup", "copy"], "--db"),
            (["--db", "db", "backup"], "TARGET"),
            (["--db", "plain"], "plain"),
        ]:
            with self.subTest(arguments):
                self.assertIn(mention, self.fault(*arguments))


class Checking(StorageCase):
    def test_a_sound_database(self):
        self.values(SCHEMA + insert(1, 20000))
        self.assertEqual(self.run_program("--db", "db", "check"), ("ok\n", ""))

    def test_a_view_that_is_behind_is_named(self):
        self.values(SCHEMA + "ALTER VIEW v PAUSE;" + insert(1, 3))
        output, messages = self.run_program("--db", "db", "check")
        self.assertEqual(output, "ok\n")
        self.assertIn("view 'v' was not compared with its query; its status is paused", messages)

    def test_a_missing_database_is_not_created(self):
        for command in [["check"], ["backup", "copy"]]:
            self.assertIn("absent", self.fault("--db", "absent", *command))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_changed_bit_is_reported_and_never_read_as_data(self):
        self.values(SCHEMA + insert(1, 20000, "i * i * 7919 % 1000003"))
        largest = max((self.folder / "db").iterdir(), key=lambda path: path.stat().st_size)
        sound = largest.read_bytes()
        everything = "SELECT * FROM t; SELECT * FROM v"
        rows = self.values(everything)
        middle = len(sound) // 2
        largest.write_bytes(sound[:middle] + bytes([sound[middle] ^ 4]) + sound[middle + 1:])
        self.assertIn(largest.name, self.fault("--db", "db", "check"))
        self.assertIn(largest.name, self.run_program("--db", "db", stdin=everything, status=1)[1])
        largest.write_bytes(sound)
        self.assertEqual(self.values(everything), rows)

    def test_any_file_cut_short_is_reported(self):
        self.values(SCHEMA + insert(1, 20000))
        files = [path for path in (self.folder / "db").iterdir() if path.name != "LOCK"]
        self.assertGreater(len(files), 1)
        for path in files:
            with self.subTest(path.name):
                sound = path.read_bytes()
                path.write_bytes(sound[:10])
                messages = self.fault("--db", "db", "check")
                path.write_bytes(sound)
                self.assertIn(path.name, messages)


class Backups(StorageCase):
    def test_the_copy_opens_and_goes_its_own_way(self):
        self.values(SCHEMA + insert(1, 2))
        self.run_program("--db", "db", "backup", "copy")
        self.assertEqual(self.run_program("--db", "copy", "check")[0], "ok\n")
        self.assertEqual(self.values(insert(3, 3) + "SELECT total FROM v", db="copy"), ["1", "3", "5"])
        self.assertEqual(self.values("SELECT total FROM v"), ["1", "3"])

    def test_a_target_with_files_is_left_alone(self):
        self.values(SCHEMA + insert(1, 2))
        self.values("CREATE TABLE other AS SELECT 7 AS n", db="taken")
        self.assertIn("empty", self.fault("--db", "db", "backup", "taken"))
        self.assertEqual(self.values("SELECT n FROM other", db="taken"), ["7"])
        self.fault("--db", "db", "backup", "db")
        self.assertEqual(self.values("SELECT total FROM v"), ["1", "3"])


class MemoryLimit(StorageCase):
    def test_data_may_be_larger_than_the_limit_only_on_disk(self):
        rows, limit = 600_000, ["--memory-limit", "8MB"]
        script = SCHEMA + "".join(insert(first, first + 9_999) for first in range(1, rows, 10_000))
        self.assertIn("memory", self.run_program(*limit, stdin=script, status=1)[1])
        self.values(script, "--sync", "off", *limit)
        # Each total is 2n - 1, and the odd numbers add up to a square.
        self.assertEqual(self.values("SELECT sum(total) FROM v", *limit), [str(rows * rows)])
        self.assertIn("memory", self.fault("--db", "db", *limit, "-c", "SELECT count(DISTINCT n) FROM t"))
        self.assertEqual(self.run_program("--db", "db", *limit, "check")[0], "ok\n")

    def test_groups_and_sorts_spill(self):
        rows, limit = 400_000, ["--memory-limit", "8MB"]
        self.values(SCHEMA + insert(1, rows, "i % 200000"), "--sync", "off")
        groups = "SELECT n, count(*) AS c, max(k) AS k FROM t GROUP BY n"
        pairs = f"SELECT sum(n) FROM ({groups}) WHERE c = 2 AND k = 'a'"
        self.assertEqual(self.values(pairs, *limit), [str(sum(range(200_000)))])
        wanted = sorted((i % 200_000 for i in range(1, rows + 1)), reverse=True)
        self.assertEqual(self.values("SELECT n FROM t ORDER BY n DESC", *limit), list(map(str, wanted)))
        # Rows that tie are in different runs, and keep their order of arrival.
        series = f"(SELECT i, i % 200000 AS n FROM generate_series(1, {rows}) AS g(i))"
        arrivals = sorted(range(1, rows + 1), key=lambda i: i % 200_000)
        found = self.values(f"SELECT i FROM {series} ORDER BY n", *limit)
        self.assertTrue(found == list(map(str, arrivals)), found[:4])
        self.assertEqual(list((self.folder / "db").glob("scratch-*")), [])


if __name__ == "__main__":
    unittest.main()
