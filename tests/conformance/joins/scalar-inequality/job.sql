-- A running count by a correlated inequality.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT sku, (SELECT COUNT(*) FROM goods h WHERE h.cost < g.cost) FROM goods g;
