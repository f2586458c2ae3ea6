-- A condition guards a division, also from inside a view.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE sales (
  id INT,
  region STRING,
  item STRING,
  a INT,
  b INT,
  price DECIMAL(6, 2),
  weight DOUBLE
) WITH (
  'connector' = 'filesystem',
  'path' = '../../data/sales.csv',
  'format' = 'csv',
  'csv.null-literal' = '\N'
);

CREATE VIEW ratios AS SELECT id, a / b AS r FROM sales WHERE b <> 0;

CREATE TABLE printed (
  q STRING,
  id INT,
  v INT
) WITH (
  'connector' = 'print'
);

INSERT INTO printed
SELECT 'and', id, a / b FROM sales WHERE b <> 0 AND a / b > 1
UNION ALL
SELECT 'out', id, r FROM ratios WHERE r > 1
UNION ALL
SELECT 'or_', id, 0 FROM sales WHERE b = 0 OR a / b > 2 OR a / b < 2
UNION ALL
SELECT 'cas', id, CASE WHEN b <> 0 THEN a / b + a / b END FROM sales
UNION ALL
SELECT 'cut', id, 0 FROM (SELECT id, a / b AS r FROM sales)
UNION ALL
SELECT 'top', id, r FROM (SELECT id, b, a / b AS r FROM sales) WHERE b > 0 AND r > 1;
