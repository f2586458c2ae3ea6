-- A WHERE that rejects padding makes a left join an inner one, which only appends.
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

CREATE TABLE printed (id INT, city STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT o.id, b.city FROM orders o LEFT JOIN buyers b ON o.buyer = b.name WHERE b.city = 'Oslo';
