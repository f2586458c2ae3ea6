-- UNNEST of an updating aggregate.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE orders (
  id INT, buyer STRING, sku STRING, qty INT, price DECIMAL(8, 2), ts TIMESTAMP(3)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/orders.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (buyer STRING, sku STRING) WITH ('connector' = 'print');

INSERT INTO printed
SELECT buyer, s FROM (SELECT buyer, ARRAY_AGG(DISTINCT sku) AS skus FROM orders GROUP BY buyer), UNNEST(skus) AS t (s);
