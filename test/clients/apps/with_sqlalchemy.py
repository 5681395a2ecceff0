import json
import sys

import sqlalchemy as sa
from sqlalchemy import orm

call, titles = sys.argv[1], json.load(sys.stdin)
Base = orm.declarative_base()


class Author(Base):
    __tablename__ = "author"
    id = sa.Column(sa.Integer, primary_key=True)


class Book(Base):
    __tablename__ = "book"
    id = sa.Column(sa.BigInteger, primary_key=True)
    author_id = sa.Column(sa.ForeignKey("author.id"), nullable=False, index=True)
    title = sa.Column(sa.String(100))
    added = sa.Column(sa.DateTime, server_default=sa.func.now())
    author = orm.relationship(Author)


driver = "psycopg2" if sa.__version__.startswith("1.") else "psycopg"
engine = sa.create_engine(f"postgresql+{driver}://")
Base.metadata.create_all(engine)

with orm.Session(engine) as session, session.begin():
    author = Author()
    session.add(author)
    session.flush()
    if call == "add_all":
        books = [Book(author=author, title=title) for title in titles]
        session.add_all(books)
        session.flush()
    elif call == "core_values":
        rows = [{"author_id": author.id, "title": title} for title in titles]
        books = session.execute(sa.insert(Book).values(rows).returning(Book.id)).all()
    ids = [book.id for book in books]
print(json.dumps(ids))
