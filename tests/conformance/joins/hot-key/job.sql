-- Thousands of rows share one key of an outer join.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE numbers (
  n BIGINT, ts AS TO_TIMESTAMP_LTZ(1000000 + n * 10, 3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6000'
);

CREATE TABLE printed (n BIGINT, matched BIGINT, total BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT COUNT(*), COUNT(b.n), SUM(a.n) FROM numbers a
LEFT JOIN (SELECT n FROM numbers WHERE n > 5990) b ON SIGN(a.n) = SIGN(b.n) AND MOD(a.n, 1000) <= b.n - 5991;
