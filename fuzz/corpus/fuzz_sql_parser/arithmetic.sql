CASE WHEN -a.b ^ 2 NOT BETWEEN 1_0L AND .5e3 OR "é" IS NOT NULL THEN x::decimal(9, 2)[] ELSE $1 || 'it''s' END
