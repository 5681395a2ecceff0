CREATE TABLE t (a bigserial UNIQUE, b bigint);
CREATE TABLE t_identity (a bigint GENERATED ALWAYS AS IDENTITY UNIQUE, b bigint);
CREATE TABLE t_wide (a bigserial UNIQUE, b text);
