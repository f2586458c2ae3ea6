-- A window over a changelog takes rows back until it closes.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' MINUTE) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (w TIMESTAMP(3), c BIGINT, total INT, top INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT window_start, COUNT(*), SUM(n), MAX(n)
FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end;
