"""Makes up a table, options and a file for them, good or damaged, and loads it on both servers."""

import io
import re
from dataclasses import dataclass
from random import Random

from spellings import DIRECT_TYPES, OTHER_TYPES, Type
from twin_loads import FILE, PROGRAM, Outcome, TwinLoads

CODECS = {"UTF8": "utf-8", "LATIN1": "latin-1", "EUC_JP": "euc_jp", "SJIS": "shift_jis",
          "SQL_ASCII": "utf-8"}
# The encodings of files that a database of each encoding can take.
FILE_ENCODINGS = {"UTF8": ["UTF8"] * 4 + ["LATIN1", "SJIS", "SQL_ASCII"],
                  "LATIN1": ["LATIN1", "UTF8"],
                  "EUC_JP": ["EUC_JP", "SJIS", "UTF8"], "SQL_ASCII": ["SQL_ASCII"]}
DAMAGE = [b"", b"\n", b"\r", b"\r\n", b'"', b'""', b"'", b"\\", b"\\\\", b",", b"\t", b";", b"|",
          b"\\.", b"\n\\.\n", b"\r\n\\.\r\n", b"\n\\.x", b"\\\n", b"\\N", b"\\D", b"\\101", b"\\x4",
          b"\\xff", b"\\0", b"\0", b"\xff", b"\xe6\x9d", b"x", b" "]
ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f", "\v": "v"}
BUFFER = 65536


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass
class Dialect:
    is_csv: bool
    delimiter: str
    null: str
    quote: str
    escape: str
    quotes_all: bool

    @staticmethod
    def choose(random: Random) -> "Dialect":
        is_csv = random.random() < 0.6
        quote = random.choice("\"\"\"'")
        null = random.choice(["" if is_csv else "\\N"] * 3 + ["", "NULL", "nothing at all"])
        return Dialect(is_csv, random.choice(",,;|\t" if is_csv else "\t\t|,-"), null,
                       quote, random.choice([quote] * 4 + ["\\", "\\", "a", ","]),
                       random.random() < 0.2)

    def options(self) -> list[str]:
        quoting = ["FORMAT csv", f"QUOTE {literal(self.quote)}", f"ESCAPE {literal(self.escape)}"]
        return [f"DELIMITER {literal(self.delimiter)}", f"NULL {literal(self.null)}",
                *(quoting if self.is_csv else [])]

    def field(self, value: str) -> str:
        if not self.is_csv:
            return re.sub(f"[\\\\\n\r\t\b\f\v{re.escape(self.delimiter)}]",
                          lambda found: "\\" + ESCAPES.get(found[0], found[0]), value)
        if not (self.quotes_all or value in (self.null, "\\.")
                or set(value) & {self.delimiter, self.quote, "\n", "\r"}):
            return value
        inner = re.sub(f"[{re.escape(self.quote + self.escape)}]",
                       lambda found: self.escape + found[0], value)
        return self.quote + inner + self.quote


class FileTrial:
    def __init__(self, twins: TwinLoads, seed: int) -> None:
        self.twins = twins
        self.random = random = Random(seed)
        types = DIRECT_TYPES + (OTHER_TYPES if random.random() < 0.4 else [])
        texts = [kind for kind in DIRECT_TYPES if kind.name == "text"]
        width = random.choice([1, 2, 3, 5, 8, 9, 12, 12, 80])
        self.types = {f"c{i}": random.choice(types + texts * 6) for i in range(width)}
        self.listed = list(self.types)
        if random.random() < 0.3:
            self.listed = random.sample(self.listed, random.randint(1, width))
        self.dialect = Dialect.choose(random)
        self.encoding = random.choice(FILE_ENCODINGS[twins.encoding])
        self.has_markers = twins.major >= 16 and random.random() < 0.15
        self.skips_errors = twins.major >= 17 and random.random() < 0.2
        self.defaults = {name: self.value(kind) for name, kind in self.types.items()
                         if random.random() < 0.3 or kind.name == "required"}

    def value(self, kind: Type, is_usual: bool = True) -> str:
        value = kind.usual(self.random) if is_usual else kind.unusual(self.random)
        if self.twins.encoding == "SQL_ASCII" and kind.name != "text":
            value = value.encode("ascii", "replace").decode()
        for encoding in (self.encoding, self.twins.encoding):
            value = value.encode(CODECS[encoding], "replace").decode(CODECS[encoding])
        return value

    def table(self) -> str:
        random = self.random
        columns = [f"{name} {kind.name}" for name, kind in self.types.items()]
        unlisted = random.choice(["id serial", "id serial", "absent int", "sum int DEFAULT 1 + 2"])
        for extra in ("dropped int", unlisted):
            columns.insert(random.randint(0, len(columns)), extra)
        changes = [f"ALTER {name} SET DEFAULT {literal(value.encode('ascii', 'replace').decode())}"
                   for name, value in self.defaults.items()]
        changes += [f"ALTER {name} SET STORAGE PLAIN" for name, kind in self.types.items()
                    if kind.name.startswith(("varchar", "numeric")) and random.random() < 0.2]
        if random.random() < 0.1:  # Its error quotes the line.
            changes.append(f"ALTER {random.choice(self.listed)} SET NOT NULL")
        return (f"CREATE TEMP TABLE t ({', '.join(columns)});"
                f"ALTER TABLE t {', '.join(['DROP dropped', *changes])}")

    def options(self, header: str) -> str:
        random = self.random
        options = [*self.dialect.options(), f"ENCODING '{self.encoding}'", f"HEADER {header}"]
        for force in ("FORCE_NULL", "FORCE_NOT_NULL"):
            if self.dialect.is_csv and random.random() < 0.25:
                names = [name for name in self.listed if self.types[name].name == "text"]
                options.append(f"{force} ({', '.join(names or self.listed[:1])})")
        if self.has_markers:
            options.append("DEFAULT '\\D'")
        if self.skips_errors:
            options += ["ON_ERROR ignore", f"LOG_VERBOSITY {random.choice(['default', 'verbose'])}"]
            if self.twins.major >= 18 and random.random() < 0.3:
                options.append("REJECT_LIMIT 3")
        return ", ".join(options)

    def line(self, oddity: float) -> str:
        def field(name: str) -> str:
            kind, chance = self.types[name], self.random.random()
            if self.random.random() < oddity:
                null, unusual = self.dialect.null, self.dialect.field(self.value(kind, False))
                return self.random.choice([null, "\\D", self.dialect.field(null), *[unusual] * 3])
            if chance < 0.1 and kind.name != "required":
                return self.dialect.null
            if chance < 0.2 and self.has_markers and name in self.defaults:
                return "\\D"
            is_long = kind.name == "text" and chance > 0.995
            repeats = self.random.choice([9, 300, 4000]) if is_long else 1
            return self.dialect.field(self.value(kind) * repeats)
        return self.dialect.delimiter.join(map(field, self.listed))

    def text(self, has_header: bool, is_clean: bool) -> bytes:
        random = self.random
        oddity = 0 if is_clean else random.choice([0, 0, 1, 8 if self.skips_errors else 2]) / 30
        lines = [self.line(oddity / len(self.listed)) for _ in range(random.randint(4, 30))]
        if random.random() < 0.15:
            lines *= min(2 * BUFFER // sum(len(line) + 1 for line in lines) + 1, 100)
        if has_header:
            lines.insert(0, self.dialect.delimiter.join(self.listed))
        end = random.choice(["\n", "\n", "\n", "\r\n", "\r\n", "\r"])
        last = random.choice([end, end, "", f"{end}\\.{end}", f"{end}\\.{end}ignored{end}"])
        return (end.join(lines) + last).encode(CODECS[self.encoding])

    def damage(self, data: bytes) -> bytes:
        """Favours the ends of fields and lines, and the end of the server's buffer."""
        random = self.random
        for _ in range(random.choice([1, 1, 2, 5])):
            at = random.randint(0, len(data))
            if len(data) > BUFFER and random.random() < 0.6:
                at = BUFFER + random.randint(-3, 3)
            elif random.random() < 0.5:
                at = data.find(random.choice([b"\n", self.dialect.delimiter.encode()]), at)
                at = max(0, at + random.randint(0, 1))
            data = data[:at] + random.choice(DAMAGE) + data[at + random.choice([0, 0, 1]):]
        return data[:random.randint(0, len(data))] if random.random() < 0.1 else data

    def binary(self, table: str, statement: str, data: bytes) -> bytes | None:
        """The same rows in binary, if stock takes them."""
        cursor, file = self.twins.stock.cursor, io.BytesIO()
        if self.twins.stock.load(table, statement, data, FILE).error:
            return None
        cursor.execute(f"BEGIN; {table}")
        cursor.copy_expert(statement, io.BytesIO(data))
        cursor.copy_expert(f"COPY t ({', '.join(self.listed)}) TO STDOUT (FORMAT binary)", file)
        cursor.execute("ROLLBACK")
        return file.getvalue()

    def source(self, data: bytes):
        random = self.random
        by_line = [len(line) for line in data.splitlines(keepends=True)] or [1]
        small = [random.randint(1, 9 + len(data) // 100) for _ in range(7)]
        return random.choice([FILE, FILE, PROGRAM, [8192], [BUFFER], [3 * BUFFER], by_line, small])

    def run(self, is_damaged: bool) -> Outcome:
        table = self.table()
        header = self.random.choice(["false", "false", "true", "match"])
        command = f"COPY t ({', '.join(self.listed)}) FROM STDIN"
        statement = f"{command} ({self.options(header)})"
        is_binary = self.random.random() < 0.15
        data = self.text(header != "false", is_clean=is_binary or not is_damaged)
        if is_binary and (binary := self.binary(table, statement, data)):
            statement, data = f"{command} (FORMAT binary)", binary
        if is_damaged:
            data = self.damage(data)
        return self.twins.load(statement, data, self.source(data), table)
