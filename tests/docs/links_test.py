"""The manual's links lead to files and headings that exist, and the README leads to every page."""

import re
import unittest
from collections import Counter

from manual import ROOT, Page, pages


def anchors(page):
    """As GitHub names them."""
    counts = Counter()
    for line in page.prose:
        if heading := re.fullmatch(r"#+ (.*)", line):
            name = re.sub(r"[^\w\- ]", "", heading[1].lower()).replace(" ", "-")
            yield f"{name}-{counts[name]}" if counts[name] else name
            counts[name] += 1


def links(page):
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", "\n".join(page.prose))):
        if not target.startswith("https://"):
            name, _, anchor = target.partition("#")
            yield (page.path.parent / name).resolve() if name else page.path, anchor


class Links(unittest.TestCase):
    def test_each_has_a_target(self):
        known = {page.path: set(anchors(page)) for page in pages()}
        broken = [f"{page.name}: {path}#{anchor}" for page in pages() for path, anchor in links(page)
                  if not path.exists() or (anchor and anchor not in known.get(path, ()))]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {path for path, _ in links(Page(ROOT / "README.md"))}
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - listed, set())


if __name__ == "__main__":
    unittest.main()
