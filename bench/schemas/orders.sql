-- A TPC-style order schema. psql -v parents=20000
CREATE TABLE part (p_partkey serial PRIMARY KEY, p_name varchar(55) NOT NULL);
CREATE TABLE orders (o_orderkey bigserial PRIMARY KEY, o_orderdate date NOT NULL);
INSERT INTO part (p_name) SELECT 'part ' || g FROM generate_series(1, :parents) g;
INSERT INTO orders (o_orderdate)
SELECT date '2020-01-01' + g % 2000 FROM generate_series(1, :parents) g;
CREATE TABLE lineitem (
    l_id bigserial PRIMARY KEY,
    l_orderkey bigint NOT NULL REFERENCES orders,
    l_partkey int NOT NULL REFERENCES part,
    l_quantity numeric(15, 2) NOT NULL CHECK (l_quantity > 0),
    l_returnflag char(1) NOT NULL DEFAULT 'N',
    l_shipdate date NOT NULL,
    l_comment varchar(44));
CREATE INDEX ON lineitem (l_orderkey);
CREATE INDEX ON lineitem (l_partkey, l_shipdate);
