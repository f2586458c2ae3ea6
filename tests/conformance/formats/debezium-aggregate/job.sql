-- An aggregate takes back what a Debezium update or delete removes.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (owner STRING, n BIGINT, total INT, top INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT owner, COUNT(*), SUM(balance), MAX(balance) FROM accounts GROUP BY owner;
