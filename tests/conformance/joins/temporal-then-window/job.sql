-- The time attribute of the left side survives a temporal join.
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

CREATE TABLE printed (s TIMESTAMP(3), usd DECIMAL(20, 4)) WITH ('connector' = 'print');

INSERT INTO printed
WITH paid AS (SELECT b.ts, b.amount * q.rate AS usd FROM bills b JOIN quotes FOR SYSTEM_TIME AS OF b.ts AS q ON b.cur = q.cur)
SELECT window_start, SUM(usd) FROM TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '20' SECOND) GROUP BY window_start, window_end;
