-- A group window over a changelog takes rows back.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' MINUTE) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (s TIMESTAMP(3), id INT, total INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT TUMBLE_START(ts, INTERVAL '1' MINUTE), id, SUM(n) FROM t GROUP BY id, TUMBLE(ts, INTERVAL '1' MINUTE);
