"""Writes uncork.1, and a page for each command, from the output of `uncork --describe`.

Usage: command_pages.py FOLDER VERSION GUIDES DESCRIPTION OVERVIEW
"""
import itertools
import json
import pathlib
import sys
from typing import Any, Iterator

from roff import Manual, escape, prose, references, verbatim

Json = dict[str, Any]
VALUE_FORMS = {"none": "", "required": " {}", "attached": "[={}]", "optional": " [{}]"}


def title_of(command: Json) -> str:
    return "-".join(["uncork", *command["name"].split()])


def spellings(option: Json) -> str:
    return ", ".join(rf"\fB{escape(dashes + option[key])}\fR"
                     for dashes, key in (("-", "letter"), ("--", "name")) if option[key])


def option_lines(options: list[Json]) -> Iterator[str]:
    shown = [option for option in options if option["help"]]
    if shown:
        yield ".SH OPTIONS"
    for title, group in itertools.groupby(shown, lambda option: str(option["group"])):
        if title != "Options":
            yield f".SS {escape(title)}"
        for option in group:
            value = VALUE_FORMS[option["value"]].format(rf"\fI{escape(option['placeholder'])}\fR")
            yield from (".TP", spellings(option) + value, prose(option["help"]))
    if hidden := [option for option in options if not option["help"]]:
        yield from (".SS Also accepted", "For scripts that were written for perf:",
                    ";\n".join(map(spellings, hidden)) + ".")


def command_lines(command: Json) -> Iterator[str]:
    yield ".SH SYNOPSIS"
    yield "\n.br\n".join(rf"\fBuncork {escape(command['name'])}\fR {escape(form)}".rstrip()
                         for form in command["usage"].split("\n"))
    yield from (".SH DESCRIPTION", escape(command["summary"]) + ".")
    yield from option_lines(command["options"])
    yield from (".SH EXAMPLES", *verbatim(command["example"]))


def main(folder: str, version: str, guides: str, description: str, overview: str) -> None:
    manual = Manual(folder, version, guides)
    commands = json.loads(pathlib.Path(description).read_text(encoding="utf-8"))
    listing = []
    for command in commands:
        title, summary = title_of(command), command["summary"]
        family = [title_of(other) + ".1" for other in commands if other is not command
                  and other["name"].split()[0] == command["name"].split()[0]]
        manual.write(title + ".1", [title], summary[0].lower() + summary[1:],
                     list(command_lines(command)), ["uncork.1", *family])
        listing += [".TP", references([title + ".1"]), escape(summary) + "."]
    body = pathlib.Path(overview).read_text().rstrip().replace("@COMMANDS@", "\n".join(listing))
    manual.write("uncork.1", ["uncork"], "find out why a program is slow", [body],
                 ["perf_event_open.2", "libuncork.3", "uncork_region_begin.3"])


if __name__ == "__main__":
    main(*sys.argv[1:])
