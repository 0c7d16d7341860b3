
CREATE SECRET token WITH (backend = 'meta') AS 'not-a-real-secret'