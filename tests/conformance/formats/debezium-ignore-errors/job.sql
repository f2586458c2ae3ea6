-- Ignored errors drop broken events, and make bad values NULL.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json',
  'debezium-json.ignore-parse-errors' = 'true'
);

CREATE TABLE printed (id INT, owner STRING, balance INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM accounts;
