-- A constant of the padded side is NULL where there is no match.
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

CREATE TABLE printed (name STRING, flag INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.name, x.flag FROM buyers b LEFT JOIN (SELECT DISTINCT buyer, 1 AS flag FROM orders) x ON x.buyer = b.name;
