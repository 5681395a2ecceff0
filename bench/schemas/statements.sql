-- Orders, and as many rows to bring in. psql -v held=100000 -v overlap=0.5
CREATE TABLE customers (id bigint PRIMARY KEY);
INSERT INTO customers SELECT generate_series(1, 10000);
CREATE TABLE orders (
    id bigint PRIMARY KEY, customer bigint NOT NULL REFERENCES customers, status text,
    total numeric(12, 2), changed timestamptz);
CREATE INDEX ON orders (customer);
CREATE INDEX ON orders (changed);
CREATE TABLE incoming (LIKE orders, PRIMARY KEY (id));
INSERT INTO orders
SELECT g, 1 + abs(hashint4(g)) % 10000, 'new', g % 9973 / 100.0, to_timestamp(1700000000 + g)
FROM generate_series(1, :held) g;
INSERT INTO incoming
SELECT g + (:held * (1 - :overlap))::int, 1 + abs(hashint4(-g)) % 10000,
       (ARRAY['new', 'paid', 'sent'])[1 + g % 3], g % 997 / 10.0, to_timestamp(1800000000 + g)
FROM generate_series(1, :held) g;
