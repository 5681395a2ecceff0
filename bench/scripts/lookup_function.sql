-- Needs schemas/accounts.sql. pgbench -n -f lookup_function.sql -D key=aid -D rows=1000
SELECT lookups_by_:key(:rows);
