"""Statements of the shapes that PostgREST builds for a POST. PostgREST itself is not run."""

import json

import pytest

from books import NUMBERED, TITLES

ROWS = len(TITLES)
BODY = [{"title": title} for title in TITLES]
CREATED = [{"id": id, "author_id": 1, "title": title} for id, title in NUMBERED]

CLAIM = "(current_setting('request.jwt.claims', true)::json ->> 'author')::int"


def insert(rows="json_to_recordset(request.body)", first_step="", columns=("title text",)):
    names = ", ".join(column.split()[0] for column in columns)
    return f"""INSERT INTO book ({names}) SELECT {names}
               FROM (SELECT $1 AS body) request, {first_step}
                    LATERAL (SELECT {names} FROM {rows} AS _({", ".join(columns)})) parsed"""


def tally(step):
    """PostgREST counts an upsert's new rows in a setting, to choose between 200 and 201."""
    so_far = "coalesce(nullif(current_setting('pgrst.inserted', true), '')::int, 0)"
    return f"set_config('pgrst.inserted', ({so_far} + {step})::text, true) IS NOT NULL"


def post(books, statement, body=BODY, returning="*", session=""):
    """Returns the response's body."""
    [(count, response, _)] = books.query(f"""
        {session};
        PREPARE post (json) AS
            WITH written AS ({statement} RETURNING {returning})
            SELECT count(shown), coalesce(json_agg(shown), '[]'),
                   nullif(current_setting('response.status', true), '')
            FROM (SELECT * FROM written) shown;
        EXECUTE post (%s)""", [json.dumps(body)])
    assert count == len(response)
    return response


@pytest.mark.parametrize("statement", [
    insert(),
    insert() + " ON CONFLICT (title) DO NOTHING",
    insert("jsonb_to_recordset(filled.body)", columns=("id bigint", "title text"), first_step="""
        LATERAL (SELECT jsonb_agg(jsonb_build_object('id', nextval('book_id_seq')) || item) AS body
                 FROM jsonb_array_elements(request.body::jsonb) item) filled,"""),
], ids=["plain", "ignore-duplicates", "missing=default"])
def test_an_array_is_batched(books, statement):
    assert post(books, statement) == CREATED
    assert books.stored() == NUMBERED
    assert books.counted()["insert_rows"] == ROWS


def test_an_array_is_batched_with_a_minimal_response(books):
    assert len(post(books, insert(), returning="1")) == ROWS
    assert books.stored() == NUMBERED
    assert books.counted()["insert_rows"] == ROWS


def test_an_object_is_a_single_row(books):
    assert post(books, insert("json_to_record(request.body)"), BODY[0]) == CREATED[:1]
    counted = books.counted()
    assert counted["single_row_statements"] == counted["declined_few_rows"] == 1


def test_merging_duplicates_is_not_batched(books):
    assert post(books, f"""{insert()} WHERE {tally(1)} ON CONFLICT (title)
                           DO UPDATE SET title = excluded.title WHERE {tally(-1)}""") == CREATED
    counted = books.counted()
    assert counted["single_row_statements"] == counted["declined_volatile_expression"] == 1
    assert counted["index_appends"] > ROWS


def test_an_upsert_in_a_function_is_batched(books):
    books.query("""
        CREATE FUNCTION upsert_books(books json) RETURNS void LANGUAGE sql AS $$
            INSERT INTO book (author_id, title)
            SELECT * FROM json_to_recordset(books) AS b(author_id int, title text)
            ON CONFLICT (title) DO UPDATE SET author_id = excluded.author_id
        $$;
        WITH called AS (SELECT upsert_books(%s)) SELECT count(*) FROM called""",
                [json.dumps(CREATED)])
    assert books.stored() == NUMBERED
    assert books.counted()["insert_rows"] == ROWS


@pytest.mark.parametrize("definition, counter, value", [
    (f"sql AS $$ SELECT {CLAIM} $$", "insert_rows", ROWS),
    (f"sql SECURITY DEFINER AS $$ SELECT {CLAIM} $$", "declined_volatile_expression", 1),
    (f"plpgsql AS $$ BEGIN RETURN {CLAIM}; END $$", "declined_volatile_expression", 1),
], ids=["inlined", "security_definer", "plpgsql"])
def test_a_policy_that_calls_a_function(books, definition, counter, value):
    books.query(f"""CREATE FUNCTION current_author() RETURNS int STABLE LANGUAGE {definition};
                    CREATE POLICY own ON book USING (author_id = current_author());
                    ALTER TABLE book ENABLE ROW LEVEL SECURITY;
                    GRANT ALL ON book, book_id_seq TO pg_monitor""")
    session = """SET LOCAL ROLE pg_monitor; SET LOCAL request.jwt.claims = '{"author": 1}'"""
    assert post(books, insert(), session=session) == CREATED
    assert books.counted()[counter] == value
