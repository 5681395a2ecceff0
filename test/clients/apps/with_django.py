import json
import os
import sys

import django
from django.conf import settings
from django.db import connection, models

call, titles = sys.argv[1], json.load(sys.stdin)
settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql",
                           "NAME": os.environ["PGDATABASE"]}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    USE_TZ=True,
)
django.setup()


class Author(models.Model):
    class Meta:
        app_label = "library"
        db_table = "author"


class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)
    title = models.CharField(max_length=100)
    added = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "library"
        db_table = "book"


with connection.schema_editor() as editor:
    editor.create_model(Author)
    editor.create_model(Book)
author = Author.objects.create()
books = [Book(author=author, title=title) for title in titles]

if call == "bulk_create":
    Book.objects.bulk_create(books)
elif call == "ignore_conflicts":
    Book.objects.bulk_create(books, ignore_conflicts=True)
    books = Book.objects.order_by("id")  # This form does not set the objects' ids.
elif call == "save":
    for book in books:
        book.save()
print(json.dumps([book.id for book in books]))
