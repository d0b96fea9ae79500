"""What both kinds of manual page share."""
import pathlib
import re
import shutil
from typing import Iterable


def escape(text: str) -> str:
    """Keeps each character as it is typed, and no line is taken for a request."""
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha"),
                           ("~", r"\(ti")):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def prose(text: str) -> str:
    """As escape(), with `marked` words in bold."""
    return re.sub(r"`(.*?)`", r"\\fB\1\\fR", escape(text))


def verbatim(text: str) -> list[str]:
    return [".PP", ".EX", escape(text), ".EE"]


def references(pages: Iterable[str]) -> str:
    """Takes pages such as "uncork.1"."""
    return ",\n".join(".BR {} ({})".format(*escape(page).split(".")) for page in pages)


class Manual:
    """A folder of pages, which is emptied first."""

    def __init__(self, folder: str, version: str, guides: str) -> None:
        self.folder, self.version, self.guides = pathlib.Path(folder), version, guides
        shutil.rmtree(folder, ignore_errors=True)
        self.folder.mkdir()

    def write(self, page: str, names: list[str], summary: str, body: list[str],
              see_also: Iterable[str]) -> None:
        """Each of `names` will lead to the page."""
        title, section = page.split(".")
        lines = [f'.TH {escape(title.upper())} {section} "" "uncork {self.version}" "uncork"',
                 ".nr HY 0", ".nh", ".ad l",
                 ".SH NAME", escape(f"{', '.join(names)} - {summary}"), *body,
                 ".SH SEE ALSO", references(see_also),
                 ".PP", "The guides are in", escape(self.guides).replace("/", r"/\:") + "."]
        text = re.sub(r"^(\.S[HS] .*\n)\.PP\n", r"\1", "\n".join(lines), flags=re.M)
        (self.folder / page).write_text(text + "\n", encoding="utf-8")
        for name in set(names) - {title}:
            (self.folder / f"{name}.{section}").write_text(f".so man{section}/{page}\n")
