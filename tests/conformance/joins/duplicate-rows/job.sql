-- Equal rows on both sides multiply.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, kind STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT o.sku, g.sku FROM (SELECT sku FROM orders) o FULL JOIN (SELECT sku FROM goods UNION ALL SELECT sku FROM goods) g ON o.sku = g.sku;
