-- Debezium rows hold nested values and ISO timestamps.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE t (id INT, tags ARRAY<STRING>, place ROW<city STRING, zip INT>, price DECIMAL(6, 2), seen TIMESTAMP(3)) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json',
  'debezium-json.timestamp-format.standard' = 'ISO-8601'
);

CREATE TABLE printed (id INT, tags ARRAY<STRING>, city STRING, price DECIMAL(6, 2), seen TIMESTAMP(3)) WITH ('connector' = 'print');

INSERT INTO printed
SELECT id, tags, place.city, price, seen FROM t;
