-- EXCEPT over rows of two columns, twice.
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

CREATE TABLE printed (buyer STRING, sku STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT buyer, sku FROM orders EXCEPT SELECT name, 'pen' FROM buyers EXCEPT SELECT buyer, sku FROM orders WHERE qty = 2;
