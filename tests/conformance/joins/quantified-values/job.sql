-- ALL and SOME as values, over a list that holds NULL.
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

CREATE TABLE printed (id INT, a BOOLEAN, b BOOLEAN) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, qty >= ALL (SELECT tier FROM buyers), qty > SOME (SELECT tier FROM buyers) FROM orders;
