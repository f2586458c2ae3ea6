-- A column that old leaves out is unchanged, and one that it gives as null was NULL.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE accounts (id INT, owner STRING, balance INT) WITH (
  'connector' = 'filesystem', 'path' = 'events.json', 'format' = 'canal-json'
);

CREATE TABLE printed (owner STRING, total INT, n BIGINT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT owner, SUM(balance), COUNT(balance) FROM accounts GROUP BY owner;
