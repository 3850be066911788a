SELECT toStartOfInterval(t, INTERVAL 5 MINUTE), dateAdd(DAY, 1, t) FROM t ARRAY JOIN a AS b PREWHERE c WHERE d;
CREATE TABLE t ON CLUSTER c (a INT CODEC(ZSTD(1)), INDEX i a TYPE minmax) ORDER BY () COMMENT 'c';
INSERT INTO s (a) SELECT a FROM t EMIT CHANGES; SELECT a FROM s EMIT FINAL LIMIT 3;
| index=web NOT (a=1 OR b=2) earliest=17.5 | where min(a, 1e3) in (1, 2) | stats count by a span=10;
