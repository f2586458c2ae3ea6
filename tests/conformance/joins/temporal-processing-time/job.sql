-- A file is no lookup table.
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

CREATE TABLE printed (id INT, kind STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT o.id, g.kind FROM (SELECT *, PROCTIME() AS pt FROM orders) o JOIN goods FOR SYSTEM_TIME AS OF o.pt AS g ON o.sku = g.sku;
