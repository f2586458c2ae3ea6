-- An update without its earlier row fails.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (id INT, owner STRING, balance INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM accounts;
