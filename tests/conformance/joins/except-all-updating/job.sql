-- EXCEPT ALL of aggregates.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT COUNT(*) FROM orders GROUP BY sku EXCEPT ALL SELECT COUNT(*) FROM orders GROUP BY buyer;
