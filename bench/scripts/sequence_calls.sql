-- Needs schemas/sequences.sql.
-- pgbench -n -f sequence_calls.sql -D function=seqcache.nextval -D sequences=10 -D rows=1000000
SELECT count(:function(s))
FROM (SELECT unnest(calls) AS s FROM cycles, generate_series(0, (:rows - 1) / 10000)
      WHERE sequences = :sequences) c;
