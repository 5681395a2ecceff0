-- psql -v held=300000 -v branches=20 -v leaves=30
-- Readings by sensor, in `branches` partitions. Each has `leaves` subpartitions, which may be 0.
CREATE TABLE readings (id bigserial, sensor int, PRIMARY KEY (id, sensor))
PARTITION BY RANGE (sensor);
DO $$
DECLARE
    width int := greatest(:leaves, 1);
BEGIN
    FOR low IN 0 .. :branches * width - 1 BY width LOOP
        EXECUTE format('CREATE TABLE from_%s PARTITION OF readings FOR VALUES FROM (%s) TO (%s) %s',
                       low, low, low + width,
                       CASE WHEN :leaves > 0 THEN 'PARTITION BY LIST (sensor)' END);
        FOR sensor IN low..low + :leaves - 1 LOOP
            EXECUTE format('CREATE TABLE sensor_%s PARTITION OF from_%s FOR VALUES IN (%1$s)',
                           sensor, low);
        END LOOP;
    END LOOP;
    INSERT INTO readings (sensor) SELECT g % (:branches * width) FROM generate_series(1, :held) g;
END $$;
