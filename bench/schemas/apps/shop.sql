-- A shop's order lines: amounts in numeric, a generated column and three foreign keys.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE purchases (id bigserial PRIMARY KEY, placed date NOT NULL);
INSERT INTO purchases (placed) SELECT date '2025-01-01' + g / 500
FROM generate_series(1, :parents) g;
CREATE TABLE articles (id serial PRIMARY KEY, name text NOT NULL);
INSERT INTO articles (name) SELECT 'article ' || g FROM generate_series(1, :parents) g;
CREATE TABLE tax_classes (code varchar(10) PRIMARY KEY);
INSERT INTO tax_classes VALUES ('standard'), ('reduced'), ('exempt');
CREATE TABLE purchase_lines (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    purchase_id bigint NOT NULL REFERENCES purchases DEFERRABLE INITIALLY DEFERRED,
    line int NOT NULL,
    article_id int NOT NULL REFERENCES articles,
    tax_class varchar(10) NOT NULL REFERENCES tax_classes,
    sku varchar(64) NOT NULL,
    label varchar(386) NOT NULL,
    quantity int NOT NULL CHECK (quantity > 0),
    shipped int NOT NULL DEFAULT 0,
    currency char(3) NOT NULL DEFAULT 'EUR',
    unit_price numeric(12,3) NOT NULL CHECK (unit_price >= 0),
    discount numeric(12,3) NOT NULL DEFAULT 0,
    tax_rate numeric(5,4) NOT NULL,
    net numeric(14,3) GENERATED ALWAYS AS (quantity * unit_price - discount) STORED,
    voucher varchar(255),
    gift bool NOT NULL DEFAULT false,
    options jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now(),
    CHECK (shipped <= quantity),
    UNIQUE (purchase_id, line));
CREATE INDEX ON purchase_lines (article_id);
CREATE INDEX ON purchase_lines (sku varchar_pattern_ops);
CREATE INDEX ON purchase_lines (upper(voucher)) WHERE voucher IS NOT NULL;
CREATE VIEW made AS SELECT
    g AS row_no,
    1 + ((g + :held) / 4 % :parents)::bigint AS purchase_id,
    (g + :held) % 4 + (g + :held) / 4 / :parents * 4 AS line,
    1 + abs(hashint4(g) % :parents) AS article_id,
    CASE WHEN random() < 0.8 THEN 'standard' ELSE 'reduced' END AS tax_class,
    'SKU-' || 100001 + abs(hashint4(g) % :parents) AS sku,
    translate(md5('l' || abs(hashint4(g) % :parents)), '012', '   ') AS label,
    1 + floor(6 * random() ^ 3)::int AS quantity,
    round((200 * random() ^ 2)::numeric, 2) AS unit_price,
    0.19 AS tax_rate,
    CASE WHEN random() < 0.1 THEN 'spring' || floor(50 * random()) END AS voucher,
    jsonb_build_object('size', 36 + (g & 7)) AS options
FROM generate_series(1 - :held, :supply) g;
