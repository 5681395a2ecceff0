-- What pgbench -S sends. Needs schemas/accounts.sql.
-- pgbench -n -f select_only.sql -D accounts=4000000
\set aid random(1, :accounts)
SELECT abalance FROM accounts WHERE aid = :aid;
