"""Reads the manual: its pages, their fenced blocks, tables and links."""
import collections
import re

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^( *)```(\S*) *(.*)\n((?:.*\n)*?)\1```$", re.M)

# `remark` is what follows the language in the opening line.
Block = collections.namedtuple("Block", "place language remark text")


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    text = page.read_text()
    for match in FENCE.finditer(text):
        indent, language, remark, body = match.groups()
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{name_of(page)}:{line}", language, remark, re.sub(f"(?m)^{indent}", "", body))


def prose(page):
    return FENCE.sub("", page.read_text())


def section(page, heading):
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", prose(page))[1]


def table_rows(text):
    """The cells of each row below the heading of the one table in that text."""
    lines = [line for line in text.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[2:]]


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links(page):
    """Each link within the project, as the path and the anchor that it leads to."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor
