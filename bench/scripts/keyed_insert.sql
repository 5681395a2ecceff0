-- Needs schemas/keyed.sql. pgbench -n -f keyed_insert.sql -D table=t -D rows=100000
INSERT INTO :table (b) SELECT generate_series(1, :rows);
