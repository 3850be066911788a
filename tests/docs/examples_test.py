"""Every fenced block of the manual is run, here or by another suite. CONTRIBUTING.md has the rules."""

import re
import shlex
import subprocess
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

from manual import ROOT, Block, pages
from serving import PATIENCE_SECONDS, PROGRAM, Server, environment

NOW = "2026-01-05"
ERROR = re.compile(r"^(\S+:\d+: )?error: ", re.MULTILINE)
# The files that blocks may quote. Each has the file that runs it, unless its suite finds it by its name.
QUOTABLE = {
    "bindings/go/*_test.go": None,
    "bindings/go/examples/start/main.go": "tests/outside/getting_started.sh",
    "bindings/js/test/*.test.js": None,
    "bindings/rust/freshet/examples/start.rs": "tests/outside/getting_started.sh",
    "bindings/rust/freshet/tests/api/*.rs": "bindings/rust/freshet/tests/api/main.rs",
    "examples/*.c": "examples/CMakeLists.txt",
    "examples/*.html": "bindings/js/test/manual.test.js",
    "examples/kafka/*.sql": "tests/kafka/kafka_test.py",
    "tests/abi/*_test.c": None,
    "tests/clients/*_test.py": None,
    "tests/kafka/kafka_test.py": None,
    "tests/outside/CMakeLists.txt": "tests/outside/run.sh",
    "tests/outside/getting_started.sh": "tests/outside/run.sh",
    "tests/sql/*/*.test": None,
}
# Only these may show commands that no test runs, such as those that build the tests or run them for hours.
CONTRIBUTORS_PAGES = ("docs/development.md:", "docs/performance.md:")


def kind_of(block):
    """How the block is checked. None if nothing would check it."""
    if block.language == "sql" and not block.mark:
        return "sql"
    if block.output is not None:
        return None
    if block.mark.startswith("from "):
        return "excerpt"
    if block.mark.startswith("not run: "):
        return "exempt" if block.language == "sh" and block.place.startswith(CONTRIBUTORS_PAGES) else None
    if block.language == "sh" and all(line.startswith("./dev ") for line in block.text.splitlines()):
        return "dev"
    return block.language if block.language in ("console", "text") and not block.mark else None


def blocks_of(page, kind):
    return [block for block in page.blocks if kind_of(block) == kind]


def all_blocks(kind):
    return [block for page in pages() for block in blocks_of(page, kind)]


def trimmed(text):
    return "".join(line.rstrip() + "\n" for line in text.splitlines())


def shows(shown, printed):
    """In what a page shows, `...` stands for any text within a line."""
    return re.fullmatch(".*".join(map(re.escape, trimmed(shown).split("..."))), trimmed(printed)) is not None


def is_excerpt(text, source):
    """Each paragraph must be a run of whole lines, after the one before. Indentation does not count."""
    def unindented(lines):
        return "\n" + "".join(line.strip() + "\n" for line in lines.splitlines())

    rest = unindented(source)
    for paragraph in text.split("\n\n"):
        _, found, after = rest.partition(unindented(paragraph))
        if not found:
            return False
        rest = "\n" + after
    return True


def is_whole(command):
    try:
        shlex.split(command.rstrip("\n"))
    except ValueError:  # a quote is open, or the line ends with a backslash
        return False
    return True


def exchanges(transcript):
    """Each command, with what it prints."""
    found = []
    for line in transcript.splitlines(keepends=True):
        if found and not is_whole(found[-1][0]):
            found[-1][0] += line
        elif line.startswith("$ "):
            found.append([line[2:], ""])
        elif found:
            found[-1][1] += line
        else:
            raise ValueError("a transcript must start with '$ '")
    return found


class Terminal:
    """An empty folder but for `examples`, in which `freshet` is the program under test."""

    def __init__(self, cleanup):
        self.cleanup = cleanup
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "examples").symlink_to(ROOT / "examples")
        programs = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (programs / "freshet").symlink_to(PROGRAM)
        self.environment = environment(no_proxy="*")
        self.environment["PATH"] = f"{programs}:{self.environment['PATH']}"
        self.server = None

    def run(self, *arguments):
        """Returns the exit status, and standard output with standard error."""
        done = subprocess.run(arguments, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                              timeout=PATIENCE_SECONDS)
        return done.returncode, done.stdout

    def enter(self, command):
        """A server gets free ports, which take the place of the usual ones."""
        if serve := re.fullmatch(r"freshet serve --db (\w+) &\n", command):
            self.server = Server(self.folder, database=serve[1])
            self.cleanup.callback(self.server.stop)
            log = "\n".join(self.server.log).replace(f":{self.server.port}\n", ":3100\n")
            return 0, log.replace(f":{self.server.pg_port}\n", ":5432\n")
        if "localhost" in command:
            if self.server is None:
                raise ValueError("the page must start a server first")
            command = command.replace("localhost:3100", f"127.0.0.1:{self.server.port}")
        return self.run("bash", "-o", "pipefail", "-c", command)


class Examples(unittest.TestCase):
    maxDiff = None

    def assert_shows(self, shown, printed):
        if not shows(shown, printed):
            self.assertEqual(trimmed(shown), trimmed(printed))

    def test_no_block_is_left_out(self):
        self.assertEqual([block.place for block in all_blocks(None)], [], "see CONTRIBUTING.md")
        for block in all_blocks("exempt"):
            print(f"{block.place}: {block.mark}")

    def test_sql_prints_what_is_shown(self):
        """A page's blocks share a database, and a query between them tells their outputs apart."""
        divider = "SELECT 1 AS end_of_block"
        for page in pages():
            if not (blocks := blocks_of(page, "sql")):
                continue
            with self.subTest(page.name), ExitStack() as cleanup:
                scripts = [word for block in blocks for word in ("-c", block.text, "-c", divider)]
                status, printed = Terminal(cleanup).run("freshet", "--now", NOW, *scripts)
                *outputs, rest = re.split(r" end_of_block\n-+\n +1\n\(1 row\)\n", printed)
                self.assertEqual((status, len(outputs), rest), (0, len(blocks), ""))
                for block, output in zip(blocks, outputs):
                    with self.subTest(block.place):
                        self.assert_shows(block.output or "", output)

    def test_commands_print_what_is_shown(self):
        for page in pages():
            with ExitStack() as cleanup:
                terminal = Terminal(cleanup)
                for block in blocks_of(page, "console"):
                    with self.subTest(block.place):
                        for command, shown in exchanges(block.text):
                            status, printed = terminal.enter(command)
                            self.assert_shows(shown, printed)
                            self.assertEqual(status, 1 if ERROR.search(shown) else 0, command)

    def test_excerpts_are_of_files_that_a_suite_runs(self):
        runners = {path: runner for pattern, runner in QUOTABLE.items() for path in ROOT.glob(pattern)}
        for block in all_blocks("excerpt"):
            with self.subTest(block.place):
                path = ROOT / block.mark.removeprefix("from ")
                self.assertTrue(path in runners, f"no suite is known to run {path}")
                if runner := runners[path]:
                    self.assertTrue(path.stem in (ROOT / runner).read_text(), f"{runner} does not run {path}")
                self.assertTrue(is_excerpt(block.text, path.read_text()), f"it differs from {path}")

    def test_dev_has_the_commands(self):
        usage = subprocess.run([ROOT / "dev", "help"], capture_output=True, text=True, check=True).stdout
        for block in all_blocks("dev"):
            for line in block.text.splitlines():
                self.assertIn(line.split()[1], re.findall(r"^  (\w+)", usage, re.MULTILINE), block.place)


class Rules(unittest.TestCase):
    """The checks above can fail."""

    def test_a_block_that_nobody_runs_has_no_kind(self):
        for language, mark, output in (("", "", None), ("rust", "", None), ("sh", "", None),
                                       ("output", "", None), ("text", "", "1\n"), ("c", "from a.c", "1\n"),
                                       ("sh", "not run: slow", None), ("sql", "form a.sql", None)):
            self.assertIsNone(kind_of(Block("README.md:1", language, mark, "make\n", output)), language)

    def test_an_excerpt_is_whole_lines_in_order(self):
        self.assertTrue(is_excerpt("a\nb\n\nd\n", "  a\n  b\n  c\n  d\n"))
        for text in ("a\nc\n", "d\n\na\n", "a\n\na\n", "c\n"):
            self.assertFalse(is_excerpt(text, "a\nb\ncc\nd\n"), text)

    def test_dots_stay_within_a_line(self):
        self.assertTrue(shows("took ... ms\n", "took 12 ms\n"))
        for printed in ("took 1\n2 ms\n", "took 12 ms\nmore\n", ""):
            self.assertFalse(shows("took ... ms\n", printed), printed)


if __name__ == "__main__":
    unittest.main()
