BEGIN; INSERT INTO m (k, x) VALUES ('a', ?), (NULL, DEFAULT); UPDATE m SET x = 1 WHERE k LIKE 'a%'; -- note
EXPLAIN DELETE FROM m; COPY m FROM 'm.csv' (HEADER, FORMAT csv); /* a /* b */ */ SET a.b = off; COMMIT
