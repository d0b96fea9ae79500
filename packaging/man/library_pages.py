"""Writes the library's pages from its headers: libuncork.3, one for each handle, and the regions'.

Usage: library_pages.py FOLDER VERSION GUIDES UNCORK_H REGION_H
"""
import pathlib
import re
import sys
import textwrap
from typing import Iterator

from roff import Manual, escape, prose, references, verbatim

SUMMARIES = {
    "workload": "run a command, held back until its events are open",
    "events": "count and sample events",
    "recording": "read a recording's samples, with named frames",
}
LINKING = [".PP", "Build with", r"\fBpkg\-config \-\-cflags \-\-libs uncork\fR."]
# A comment at the margin, or else the declarations up to the next one.
PIECE = re.compile(r"^/\*(?P<comment>.*?)\*/\n|(?P<code>^\S.*?)(?=^/\*|\Z)", re.S | re.M)


def comment_lines(comment: str) -> Iterator[str]:
    """Its indented paragraphs are code."""
    for paragraph in re.sub(r"^ \*( |$)|\A ", "", comment, flags=re.M).rstrip().split("\n\n"):
        if paragraph.startswith("    "):
            yield from verbatim(re.sub(r"(?<=;) {3,}", "  ", textwrap.dedent(paragraph)))
        elif not paragraph.startswith("SPDX"):
            yield from (".PP", prose(re.sub(r"\b(?:See )?docs/(\S+\.md)", r"See \1", paragraph)))


def declaration_lines(text: str) -> Iterator[str]:
    """A comment is about the declaration below it."""
    for piece in PIECE.finditer(text):
        if piece["comment"]:
            yield from comment_lines(piece["comment"])
        else:
            yield from (".RS 2", *verbatim(fitted(piece["code"].strip()))[1:], ".RE")


def fitted(code: str) -> str:
    """Fits a header's 100 columns into a page's 70."""
    def wrap(text: str, indent: str, more: str) -> str:
        return textwrap.fill(" ".join(text.split()), 69, initial_indent=indent,
                             subsequent_indent=indent + more, break_on_hyphens=False)

    def comment_above(line: re.Match[str]) -> str:
        comment = wrap(re.sub(r"\n +\* ", " ", line["comment"]), line["indent"], " * ")
        return comment + (f"\n{line['indent']}{line['code'].rstrip()}" if line["code"] else "")

    def parameters_below(function: re.Match[str]) -> str:
        parameters = re.split(r",\s+", function[2])
        whole = f"{function[1]}({', '.join(parameters)});"
        return whole if len(whole) < 70 else re.sub(r"(?<=\()|(?<=,) ", "\n    ", whole)

    code = re.sub(r"^(?P<indent> *)(?P<code>[^\n/]*)(?P<comment>/\*.*?\*/)", comment_above, code,
                  flags=re.S | re.M)
    return re.sub(r"^(\w.*)\(([^)]*)\);", parameters_below, code, flags=re.M)


def opening_comment(header: str) -> list[str]:
    return list(comment_lines(header[2:header.index("*/")]))


def synopsis(header: str, *more: str) -> list[str]:
    return [".SH SYNOPSIS", *verbatim("\n".join([f"#include <uncork/{header}>", *more]))]


def write_library(manual: Manual, header: str) -> None:
    body = re.split(r"#pragma GCC visibility .*\n", header)[1]
    # A part starts with its heading, and the declaration of its handle.
    common, *parts = re.split(r"^/\* (.*) \*/\n\nstruct uncork_(\w+);\n", body, flags=re.M)
    listing = []
    for heading, handle, text in zip(parts[::3], parts[1::3], parts[2::3]):
        title = f"uncork_{handle}"
        manual.write(f"{title}.3", [title, *re.findall(r"(uncork_\w+)\(", text)], SUMMARIES[handle],
                     [*synopsis("uncork.h"), *LINKING, ".SH DESCRIPTION",
                      prose(heading.rstrip(".") + "."), *declaration_lines(text)], ["libuncork.3"])
        listing += [".TP", references([f"{title}.3"]), escape(SUMMARIES[handle])]
    manual.write("libuncork.3", ["libuncork"], "count events, run commands and read recordings",
                 [*synopsis("uncork.h"), *LINKING, ".SH DESCRIPTION", *opening_comment(header),
                  *declaration_lines(common), ".SH FUNCTIONS", *listing],
                 ["uncork.1", "uncork_region_begin.3"])


def write_regions(manual: Manual, header: str) -> None:
    functions = re.findall(r"^static inline (void (uncork_\w*[a-z])\(.*\))$", header, re.M)
    manual.write("uncork_region_begin.3", [name for _, name in functions],
                 "mark the parts of a program that matter",
                 [*synopsis("region.h", "", *(signature + ";" for signature, _ in functions)),
                  ".SH DESCRIPTION", *opening_comment(header)],
                 ["uncork-record.1", "uncork-stat.1", "libuncork.3"])


def main(folder: str, version: str, guides: str, library: str, regions: str) -> None:
    manual = Manual(folder, version, guides)
    write_library(manual, pathlib.Path(library).read_text())
    write_regions(manual, pathlib.Path(regions).read_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
