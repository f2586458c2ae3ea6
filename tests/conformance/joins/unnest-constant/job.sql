-- UNNEST of a constant, without another table.
SET 'table.local-time-zone' = 'UTC';

CREATE TABLE printed (v STRING, n INT) WITH ('connector' = 'print');

INSERT INTO printed
SELECT * FROM UNNEST(ARRAY['a', 'b', 'c']) WITH ORDINALITY;
