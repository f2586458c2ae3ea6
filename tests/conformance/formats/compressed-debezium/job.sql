-- A compressed changelog keeps its order.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json.gz', 'format' = 'debezium-json'
);

CREATE TABLE printed (id INT, owner STRING, balance INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM accounts;
