-- A comma joins before a later outer join does.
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

CREATE TABLE printed (name STRING, sku STRING, id INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.name, g.sku, o.id FROM buyers b, goods g RIGHT JOIN orders o ON o.sku = g.sku AND o.qty > 4;
