CREATE INDEX i2 ON t (a, (id + 1))
