-- Needs schemas/accounts.sql, and enable_hashjoin, enable_mergejoin and enable_memoize off.
-- pgbench -n -f lookup_join.sql -D key=aid -D probe=wanted -D output=abalance -D rows=100000
SELECT sum(a.:output)
FROM (SELECT :probe AS probe FROM probes LIMIT :rows) p JOIN accounts a ON a.:key = p.probe;
