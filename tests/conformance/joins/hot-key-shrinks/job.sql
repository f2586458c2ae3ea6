-- A key gains thousands of rows, and loses nearly all of them again.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE numbers (
  n BIGINT, ts AS TO_TIMESTAMP_LTZ(1000000 + n * 10, 3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6000'
);

CREATE TABLE printed (g BIGINT, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT a.g, b.n FROM (SELECT MOD(n, 3004) AS g FROM numbers GROUP BY MOD(n, 3004) HAVING COUNT(*) = 1) a
FULL JOIN (SELECT n FROM numbers WHERE MOD(n, 1500) = 0) b ON SIGN(a.g + 1) = SIGN(b.n) AND a.g + 1 = b.n + 0 * a.g;
