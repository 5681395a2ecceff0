-- Tables whose key is their only index.
CREATE TABLE t (a bigserial PRIMARY KEY, b bigint);
CREATE TABLE text_key (a text PRIMARY KEY, b bigint);
CREATE TABLE pair_key (a int, b int, c bigint, PRIMARY KEY (a, b));
CREATE TABLE uuid_key (a uuid PRIMARY KEY DEFAULT gen_random_uuid(), b bigint);
CREATE TABLE uuid_column (a bigserial PRIMARY KEY, u uuid DEFAULT gen_random_uuid(), b bigint);
CREATE TABLE parted (a bigserial PRIMARY KEY, b bigint) PARTITION BY RANGE (a);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (25000);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (25000) TO (50000);
CREATE TABLE parted_3 PARTITION OF parted FOR VALUES FROM (50000) TO (75000);
CREATE TABLE parted_4 PARTITION OF parted FOR VALUES FROM (75000) TO (MAXVALUE);
CREATE TABLE forty (a bigserial PRIMARY KEY, :forty_columns);
