-- A window Top-N refuses a changelog.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' MINUTE) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (id INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n) AS r
FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) WHERE r = 1;
