-- IN and EXISTS as values.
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

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT, a BOOLEAN, b BOOLEAN, c STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, buyer IN (SELECT name FROM buyers), buyer NOT IN (SELECT name FROM buyers WHERE tier = 1),
  CASE WHEN EXISTS (SELECT 1 FROM goods g WHERE g.sku = o.sku) THEN 'known' ELSE 'new' END
FROM orders o;
