-- Thousands of rows share one key of an interval join.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE numbers (
  n BIGINT, ts AS TO_TIMESTAMP_LTZ(1000000 + n * 10, 3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6000'
);

CREATE TABLE printed (n BIGINT, matched BIGINT, total BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT COUNT(*), COUNT(b.n), SUM(a.n) FROM numbers a LEFT JOIN (SELECT * FROM numbers WHERE MOD(n, 2500) = 0) b
ON SIGN(a.n) = SIGN(b.n) AND a.ts BETWEEN b.ts - INTERVAL '12' SECOND AND b.ts + INTERVAL '3' SECOND;
