-- A version that fails the condition does not give way to an older one.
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

CREATE TABLE printed (id INT, rate DECIMAL(20, 4), since TIMESTAMP(3)) WITH ('connector' = 'print');

INSERT INTO printed
SELECT b.id, q.rate, q.ts FROM bills b LEFT JOIN quotes FOR SYSTEM_TIME AS OF b.ts q ON b.cur = q.cur AND q.rate < 1.15;
