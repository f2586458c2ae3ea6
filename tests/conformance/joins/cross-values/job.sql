-- A cross join with a list of constants.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE goods (
  sku STRING, kind STRING, cost DECIMAL(6, 2)
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/goods.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (sku STRING, kind STRING, cost DECIMAL(20, 4), total DECIMAL(20, 4)) WITH ('connector' = 'print');

INSERT INTO printed
SELECT g.*, g.cost * v.n FROM goods AS g CROSS JOIN (VALUES (1), (10)) AS v (n);
