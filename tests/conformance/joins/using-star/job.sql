-- After USING, * has the key once, and each side still has its own.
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

CREATE TABLE printed (sku STRING, id INT, kind STRING, cost DECIMAL(20, 4), l STRING, r STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT *, o.sku, g.sku FROM (SELECT id, sku FROM orders) AS o RIGHT JOIN goods AS g USING (sku);
