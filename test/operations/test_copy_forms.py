"""Files as editors and spreadsheets save them give stock's rows, or stock's error."""

import io
from contextlib import closing

import psycopg2
import pytest

TABLE = "CREATE TEMP TABLE t (id serial PRIMARY KEY, n int, word text)"
CSV = "FORMAT csv"
TEXT = "FORMAT text"
PLAIN = [(1, 10, "a"), (2, 20, "é")]

# The options, the file, and its rows or else the line that the error names.
FORMS = {
    "crlf": (CSV, "10,a\r\n20,é\r\n".encode(), PLAIN),
    "crlf_text": (TEXT, "10\ta\r\n20\té\r\n".encode(), PLAIN),
    "cr": (CSV, "10,a\r20,é\r".encode(), PLAIN),
    "mixed_line_ends": (CSV, b"10,a\n20,b\r\n", 2),
    "no_final_newline": (CSV, "10,a\n20,é".encode(), PLAIN),
    "bom_in_header": (CSV + ", HEADER", "n,word\n10,a\n20,é\n".encode("utf-8-sig"), PLAIN),
    "bom_in_data": (CSV, "10,a\n".encode("utf-8-sig"), 1),
    "bom_in_matched_header": (CSV + ", HEADER match", "n,word\n10,a\n".encode("utf-8-sig"), 1),
    "semicolons": (CSV + ", DELIMITER ';'", "10;a\n20;é\n".encode(), PLAIN),
    "quoted_newlines": (CSV, b'10,"a\r\nb"\r\n20,"""\n"\r\n', [(1, 10, "a\r\nb"), (2, 20, '"\n')]),
    "error_after_quoted_newline": (CSV, b'10,a\n20,"b\nc"\nx,d\n', 4),
    "unclosed_quote": (CSV, b'10,a\n20,"b', 2),
    "empty_and_null": (CSV, b',""\n20,\n', [(1, None, ""), (2, 20, None)]),
    "windows_1252": (CSV + ", ENCODING 'WIN1252'", "10,a\n20,é\n".encode("cp1252"), PLAIN),
    "undeclared_1252": (CSV, "10,a\n20,é\n".encode("cp1252"), 2),
    "backslash_byte_in_sjis": (TEXT + ", ENCODING 'SJIS'", "10\t表\n".encode("sjis"),
                               [(1, 10, "表")]),
    "utf_16": (CSV, "10,a\n".encode("utf-16"), 1),
    "blank_line": (CSV, b"10,a\n\n20,b\n", 2),
    "blank_last_line": (TEXT, b"10\ta\n" * 5000 + b"\n", 5001),
    "end_marker": (TEXT, "10\ta\n20\té\n\\.\n".encode(), PLAIN),
    "empty_file": (CSV + ", HEADER", b"", []),
}


def outcome(cursor, server, source, options, content):
    cursor.execute(TABLE)
    try:
        if source == "stdin":
            cursor.copy_expert(f"COPY t (n, word) FROM STDIN ({options})", io.BytesIO(content))
        else:
            cursor.execute(f"COPY t (n, word) FROM %s ({options})",
                           [str(server.write_file("form", content))])
    except psycopg2.Error as error:
        return error.pgcode, error.pgerror
    cursor.execute("SELECT * FROM t ORDER BY id")
    return cursor.fetchall()


@pytest.mark.parametrize("source", ["stdin", "file"])
@pytest.mark.parametrize("form", FORMS)
def test_reads_as_stock(server, stock_server, form, source):
    options, content, expected = FORMS[form]
    with closing(server.connect()) as ours, closing(stock_server.connect()) as stock:
        ours.cursor().execute("SET seqcache.explain = on")
        result = outcome(ours.cursor(), server, source, options, content)
        assert result == outcome(stock.cursor(), stock_server, source, options, content)
        ours.cursor().execute("SELECT")  # psycopg2 holds back the notices of a failed COPY.
        [notice] = ours.notices
        assert "is batched" in notice
    if isinstance(expected, int):
        assert f"COPY t, line {expected}" in result[1]
    else:
        assert result == expected
