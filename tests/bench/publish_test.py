"""Recorded figures become the page's tables. The plots are left out, as only ./dev figures has matplotlib."""
import io
import sys
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import Mock, patch

from figures import Figure, record
from machine import processor

with patch.dict(sys.modules, plots=Mock()):
    import publish


class Publishing(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def record(self, benchmark, *figures):
        with redirect_stdout(io.StringIO()):
            record(self.folder, benchmark, figures)

    def published(self, name):
        """The lines of the part afterwards, and the notices."""
        page = self.folder / "page.md"
        page.write_text(f"Before\n<!-- figures: {name} -->\nOld\n<!-- end -->\nAfter\n")
        with redirect_stderr(io.StringIO()) as notices:
            publish.main(self.folder, page)
        lines = [line for line in page.read_text().splitlines() if line]
        self.assertEqual([lines[0], lines[-1]], ["Before", "After"])
        return lines[2:-2], notices.getvalue()

    def test_a_benchmark_has_a_table_and_a_plot(self):
        self.record("a", Figure("x", "Time", 1234.4, "ms"), Figure("x", "Share", 0.5, "", "at least", 0.5),
                    Figure("y", "Time", 0, "ms"), Figure("y", "Share", 0.04567, "", "at least", 0.5),
                    Figure("y", "Growth", 2, "", "under", 2), Figure("x", "Rate", 9.996))
        self.assertEqual(self.published("a"), ([
            "|  | x | y |",
            "| --- | --- | --- |",
            "| Time, ms | 1,234 | 0 |",
            "| Share; target at least 0.5 | 0.500 | **0.0457** |",
            "| Growth; target under 2 |  | **2.00** |",
            "| Rate | 10.0 |  |",
            "![The figures of a](plots/a.svg)"], ""))

    def test_many_cases_go_down_the_page(self):
        self.record("a", *(Figure(case, "Time", 1, "s") for case in "wxyz"))
        self.assertEqual(self.published("a")[0][:3], ["|  | Time, s |", "| --- | --- |", "| w | 1.00 |"])

    def test_a_part_without_all_its_figures_stays(self):
        self.record("views", Figure("", "Ten / the mean of one", 3, "", "at most", 4))
        for name in ("a", "targets", "machine"):
            lines, notices = self.published(name)
            self.assertEqual(lines, ["Old"])
            self.assertRegex(notices, f"no part for the figures of views\nNOT REWRITTEN.*: {name}\n")

    def test_no_figures_are_an_error(self):
        self.assertRaisesRegex(SystemExit, "has no figures", self.published, "a")

    def test_a_bad_line_is_named(self):
        for line in ("Time\t1", "\tTime\tNaN\t\t\t", "\tTime\t1\t\tover\t2", "\tTime\t1\t\tunder\t"):
            (self.folder / "a.tsv").write_text(f"\tTime\t1\t\t\t\n{line}\n")
            self.assertRaisesRegex(SystemExit, r"a\.tsv:2: ", self.published, "a")

    def test_the_processor_is_described(self):
        cpuinfo = ("cpu family\t: 6\nmodel\t\t: 106\nmodel name\t: Intel(R) Xeon(R) Processor\n"
                   "cpu MHz\t\t: 2599.998\nflags\t\t: fpu hypervisor avx2\n")
        self.assertEqual(processor(cpuinfo),
                         "Intel Xeon Processor (family 6, model 106) at 2.6 GHz, in a virtual machine")


if __name__ == "__main__":
    unittest.main()
