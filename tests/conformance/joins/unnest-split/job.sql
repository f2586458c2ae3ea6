-- UNNEST of a computed array, filtered.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, part STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT sku, part FROM goods, UNNEST(SPLIT(kind, 'p')) AS t (part) WHERE part <> '';
