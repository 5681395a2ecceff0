"""Finds comments in seqcache's source, and definitions in the server's."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
COMMENT = r"/\*.*?\*/|//[^\n]*(?:\n[ \t]*//[^\n]*)*"
LITERAL_OR_COMMENT = re.compile(f"{LITERAL}|(?P<comment>{COMMENT})", re.DOTALL)

FOLDERS = ("src/backend", "src/common", "src/include", "src/port", "src/timezone",
           "contrib/pg_stat_statements")
# These have nothing to do with seqcache, and name their functions with plain words.
LEFT_OUT = re.compile(r"/(regex|snowball|win32\w*|tsearch)/|/zic\.c")

# The server's layout rules put a function's name, and its closing brace, in the first column.
START = re.compile(r"^(?:(?P<function>\w+)\("
                   r"|(?:typedef )?struct (?P<struct>\w+)[ \t]*(?:/\*.*)?\n\{"
                   r"|#[ \t]*define[ \t]+(?P<macro>\w+))", re.MULTILINE)
LINES_OF_MACRO = re.compile(r"(?:.*\\\n)*.*")


def comments(text: str) -> Iterator[str]:
    """Each comment on one line. Neighbouring lines of `//` are one comment."""
    for match in LITERAL_OR_COMMENT.finditer(text):
        if comment := match["comment"]:
            yield " ".join(re.sub(r"(?m)^\s*(//|/?\*+)|\*/$", " ", comment).split())


def digest(definitions: list[str]) -> str:
    """Ignores comments and layout, but not the spaces in a string."""
    tokens = []
    for definition in definitions:
        code = LITERAL_OR_COMMENT.sub(lambda m: " " if m["comment"] else m[0], definition)
        tokens += re.findall(rf"{LITERAL}|\w+|\S", code.replace("\\\n", " "))
    return hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:12]


def definitions(text: str, names: set[str]) -> Iterator[tuple[str, str]]:
    """The functions, structs and macros with these names. A name may have several."""
    for match in START.finditer(text):
        name, start = match[match.lastgroup], match.start()
        if name not in names:
            continue
        if match["macro"]:
            yield name, LINES_OF_MACRO.match(text, start)[0]
            continue
        body, end = text.find("\n{", start), text.find("\n}", start)
        head = LITERAL_OR_COMMENT.sub("", text[start:body])
        if 0 <= body < end and ";" not in head and "\n\n" not in head:
            if match["function"]:
                start = text.rfind("\n", 0, start - 1) + 1  # the line with the return type
            yield name, text[start:end + 2]


def search(tree: Path, names: set[str]) -> dict[str, dict[str, list[str]]]:
    """Maps those of the names that a source tree defines to their files, and those to the text."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(path for folder in FOLDERS for path in (tree / folder).rglob("*.[ch]")):
        file = path.relative_to(tree).as_posix()
        if not LEFT_OUT.search(file):
            for name, text in definitions(path.read_text(errors="replace"), names):
                found[name][file].append(text)
    return dict(found)
