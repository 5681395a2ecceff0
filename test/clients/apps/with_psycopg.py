import json
import sys

import psycopg

call, titles = sys.argv[1], json.load(sys.stdin)
connection = psycopg.connect(prepare_threshold=0)
cursor = connection.cursor()
cursor.execute("CREATE TABLE author (id serial PRIMARY KEY)")
cursor.execute("""CREATE TABLE book (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                                     author_id int NOT NULL REFERENCES author, title text)""")
[author] = cursor.execute("INSERT INTO author DEFAULT VALUES RETURNING id").fetchone()
connection.commit()


def unnest():
    cursor.execute("INSERT INTO book (author_id, title) SELECT %s, unnest(%s::text[]) RETURNING id",
                   [author, titles])
    return [id for (id,) in cursor]


def copy(options=""):
    with cursor.copy(f"COPY book (author_id, title) FROM STDIN {options}") as stream:
        stream.set_types(["int4", "text"])
        for title in titles:
            stream.write_row((author, title))
    [last] = cursor.execute("SELECT lastval()").fetchone()
    return list(range(last - len(titles) + 1, last + 1))


def copy_reserved():
    cursor.execute("SELECT seqcache.nextvals('book_id_seq', %s)", [len(titles)])
    ids = [id for (id,) in cursor]
    with cursor.copy("COPY book (id, author_id, title) FROM STDIN") as stream:
        for id, title in zip(ids, titles):
            stream.write_row((id, author, title))
    return ids


def executemany():
    cursor.executemany("INSERT INTO book (author_id, title) VALUES (%s, %s) RETURNING id",
                       [(author, title) for title in titles], returning=True)
    ids = list(cursor.fetchone())
    while cursor.nextset():
        ids += cursor.fetchone()
    return ids


ids = {"unnest": unnest, "copy": copy, "copy_reserved": copy_reserved,
       "copy_binary": lambda: copy("(FORMAT binary)"), "executemany": executemany}[call]()
connection.commit()
print(json.dumps(ids))
