-- USING compares and merges columns of different types.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE buyers (
  name STRING, city STRING, tier INT
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/buyers.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (qty BIGINT, id INT, name STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT qty, id, name FROM orders FULL JOIN (SELECT name, CAST(tier AS BIGINT) AS qty FROM buyers) USING (qty);
