-- A filter on a view of an outer join.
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

CREATE TABLE printed (name STRING, id INT) WITH ('connector' = 'print');

INSERT INTO printed
WITH v AS (SELECT b.name, b.city, o.id, o.qty FROM buyers b LEFT JOIN orders o ON b.name = o.buyer)
SELECT name, id FROM v WHERE city <> 'Lima' AND (qty IS NULL OR qty > 2);
