trim(LEADING 'x' FROM substring(a FOR 2)) NOT IN (extract(day FROM ts + INTERVAL 7 DAY), f(k => DATE '2026-01-02'))
