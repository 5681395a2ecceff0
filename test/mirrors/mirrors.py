"""Keeps mirrors.txt, the table of the server's code that seqcache mirrors or leans on.

    PYTHONPATH=. /usr/bin/python3 test/mirrors/mirrors.py COMMAND

    update          follow the comments in src/; this never changes a digest
    show NAME...    print the server's present text, and the files to compare with it
    accept NAME...  record that text, once those files are known to agree with it
"""

import argparse
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import c_text
from tools.source import newest_tree
from tools.system import ROOT, ToolError, exit_with

MAJORS = (15, 18)
TABLE = Path(__file__).with_name("mirrors.txt")
COMMAND = "PYTHONPATH=. /usr/bin/python3 test/mirrors/mirrors.py"
ABSENT = "-"
HEADING = f"""\
# The server's functions, structs and macros that seqcache mirrors or leans on. To change this file,
# see `{COMMAND} --help`.
#
# name, digests of its text in {" and ".join(map(str, MAJORS))}, the server's file, seqcache's files
"""
CLAIM = re.compile(r"\b(?:[Mm]irrors|[Ll]eans on)\b.*?(?=\.(?: |$)|$)")


@dataclass(frozen=True)
class Row:
    digests: tuple[str, ...]  # one for each of MAJORS
    server_files: tuple[str, ...]
    own_files: tuple[str, ...]


Table = dict[str, Row]


def read_table(path: Path = TABLE) -> Table:
    lines = (line.split() for line in path.read_text().splitlines() if not line.startswith("#"))
    return {name: Row(tuple(digests), tuple(theirs.split(",")), tuple(ours.split(",")))
            for name, *digests, theirs, ours in lines}


def write_table(table: Table, path: Path = TABLE) -> None:
    path.write_text(HEADING + "".join(
        f"{name:36} {' '.join(f'{digest:12}' for digest in row.digests)}"
        f" {','.join(row.server_files):48} {','.join(row.own_files)}\n"
        for name, row in sorted(table.items(), key=lambda item: (item[1].server_files, item[0]))))


def newest_trees() -> list[Path]:
    """Not the source of the installed server, so the verdict is the same on every machine."""
    return [newest_tree(major) for major in MAJORS]


def names_in(sentence: str) -> set[str]:
    """The server also defines short plain words, such as `state`, that no comment means."""
    words = {word for word in re.findall(r"\w\w+", sentence) if not re.fullmatch("[a-z]{,5}", word)}
    return words - {"ERROR", "NULL", "INSERT", "COPY", "_PG_init"}


class Survey:
    """What the comments in a source folder name, and what the server's source now says there."""

    def __init__(self, source: Path, trees: list[Path]) -> None:
        claims = [(path.relative_to(source).as_posix(), sentence)
                  for path in sorted(source.rglob("*")) if path.suffix in (".h", ".cpp")
                  for comment in c_text.comments(path.read_text())
                  for sentence in CLAIM.findall(comment)]
        words = {word for _, sentence in claims for word in names_in(sentence)}
        self.trees = trees
        self.found = [c_text.search(tree, words) for tree in trees]
        self.vague: list[tuple[str, str]] = []
        users = defaultdict(set)
        for file, sentence in claims:
            names = names_in(sentence) & set().union(*self.found)
            for name in names:
                users[name].add(file)
            if not names:
                self.vague.append((file, sentence))
        self.table = {name: self._row(name, files) for name, files in users.items()}

    def _row(self, name: str, own_files: set[str]) -> Row:
        places = [found.get(name, {}) for found in self.found]
        return Row(tuple(c_text.digest(sum(files.values(), [])) if files else ABSENT
                         for files in places),
                   tuple(sorted(set().union(*places))), tuple(sorted(own_files)))

    def gaps(self, recorded: Table) -> list[str]:
        """Where the comments and the table disagree."""
        gaps = [f"src/{file} names nothing that the server defines: {sentence}"
                for file, sentence in self.vague]
        for name in sorted(self.table.keys() | recorded.keys()):
            now, then = self.table.get(name), recorded.get(name)
            if then is None:
                gaps.append(f"{name} is named in {', '.join(now.own_files)} but not in the table")
            elif now is None:
                gaps.append(f"{name} is in the table, but has left the comments or the server")
            elif replace(now, digests=then.digests) != then:
                gaps.append(f"the table has other files for {name}")
        return gaps

    def changes(self, recorded: Table) -> list[str]:
        """Where the server's text is no longer the one that was read."""
        return [f"{name} ({', '.join(row.server_files)}) has changed in {tree.name};"
                f" it matters to {', '.join(row.own_files)}"
                for name, row in sorted(self.table.items()) if name in recorded
                for tree, now, then in zip(self.trees, row.digests, recorded[name].digests)
                if now != then]

    def updated(self, recorded: Table, accepted: list[str]) -> Table:
        return {name: row if name in accepted or name not in recorded
                else replace(row, digests=recorded[name].digests)
                for name, row in self.table.items()}

    def show(self, name: str) -> None:
        for tree, found in zip(self.trees, self.found):
            for file, texts in found.get(name, {}).items():
                print(f"==> {tree / file}", *texts, sep="\n")
        print("==> compare with", *(f"src/{file}" for file in self.table[name].own_files))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("update", "show", "accept"))
    parser.add_argument("names", nargs="*", metavar="NAME")
    options = parser.parse_args()
    if (options.command == "update") == bool(options.names):
        parser.error("show and accept need names, and update takes none")
    survey = Survey(ROOT / "src", newest_trees())
    if unknown := set(options.names) - survey.table.keys():
        raise ToolError(f"no comment in src/ mirrors or leans on {', '.join(sorted(unknown))}")
    if options.command == "show":
        for name in options.names:
            survey.show(name)
        return 0
    table = survey.updated(read_table(), options.names)
    write_table(table)
    left = survey.gaps(table) + survey.changes(table)
    for line in left:
        print(line)
    return 1 if left else 0


if __name__ == "__main__":
    exit_with(main)
