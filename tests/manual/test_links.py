"""Every link in a page, and every mention of a page in another file, leads somewhere."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
_CODE_BLOCK = re.compile("```.*?```", re.DOTALL)


def tracked_files():
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    return [ROOT / name for name in listed.split("\0") if name]


def links_of(page):
    prose = re.sub(r"``.*?``|`[^`\n]*`", "", _CODE_BLOCK.sub("", page.read_text(encoding="utf-8")))
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall("^#+ (.*)", _CODE_BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_links_lead_to_a_file_and_a_heading():
    links = [(page, link) for page in tracked_files() if page.suffix == ".md" for link in links_of(page)]
    assert len(links) > 100
    assert [(str(page), link) for page, link in links if not resolves(link, page)] == []


def test_pages_that_other_files_mention_exist():
    mention = re.compile(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?")
    mentions = [
        (file, link)
        for file in tracked_files()
        for link in mention.findall(file.read_text("utf-8", "ignore"))
    ]
    assert mentions
    assert [(str(file), link) for file, link in mentions if not resolves(link, ROOT / "README.md")] == []


def test_every_page_and_picture_is_linked_to():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in pages for link in links_of(page)}
    assert [file for file in tracked_files() if ROOT / "docs" in file.parents and file not in linked] == []
