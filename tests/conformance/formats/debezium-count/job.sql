-- A query that reads no column of a changelog still sees its deletes.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'debezium-json'
);

CREATE TABLE printed (n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT COUNT(*) FROM accounts;
