-- Two temporal joins on one stream.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE bills (
  id INT, cur STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/bills.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE quotes (
  cur STRING, rate DECIMAL(6, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND, PRIMARY KEY (cur) NOT ENFORCED
) WITH (
  'connector' = 'filesystem', 'path' = '../../data/quotes.csv', 'format' = 'csv', 'csv.null-literal' = '\N'
);

CREATE TABLE printed (id INT, own DECIMAL(20, 4), euro DECIMAL(20, 4)) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.id, q.rate, e.rate FROM (SELECT *, CAST('EUR' AS STRING) || SUBSTRING(cur, 9) AS base FROM bills) b
LEFT JOIN quotes FOR SYSTEM_TIME AS OF b.ts AS q ON b.cur = q.cur
LEFT JOIN quotes FOR SYSTEM_TIME AS OF b.ts AS e ON b.base = e.cur;
