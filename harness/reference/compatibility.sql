-- The schema `rw` precedes pg_catalog in the search path of translated statements. It adds the functions that PostgreSQL
-- lacks, and hides those that differ by intent. A replacement either computes RisingWave's result, or calls skip() for
-- exactly the values on which the systems differ. Each quoted difference is a row of differences.h.
--
-- This file runs with the search path pg_catalog, where the names in an SQL body are bound at once.
RESET ROLE;
CREATE SCHEMA rw AUTHORIZATION pg_database_owner;
SET ROLE pg_database_owner;

CREATE FUNCTION rw.skip(difference text) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'RW000', MESSAGE = difference;
END $$;

CREATE FUNCTION rw.require(condition bool, difference text) RETURNS bool STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN condition IS FALSE THEN rw.skip(difference) IS NULL ELSE true END;
END $$;

CREATE FUNCTION rw.now() RETURNS timestamptz STABLE
RETURN now() + current_setting('rwconform.clock_offset')::interval;

-- Equal for all values. PL/pgSQL keeps the planner from folding it to a constant.
CREATE FUNCTION rw.join_any(anyelement) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';

-- Decimals: a 96-bit coefficient with a scale of at most 28. A result with more digits is rounded half to even.

CREATE FUNCTION rw.fit_decimal(x numeric) RETURNS numeric IMMUTABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
BEGIN
    PERFORM rw.require(min_scale(x) <= 28 AND abs(x) * 10::numeric ^ min_scale(x) < 79228162514264337593543950336
                       OR scale(x) IS NULL, 'decimal_precision');
    RETURN x;
END $$;

CREATE FUNCTION rw.divide(x numeric, y numeric) RETURNS numeric IMMUTABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
DECLARE
    coefficient numeric;
    remainder numeric;
BEGIN
    IF scale(x) IS NULL OR scale(y) IS NULL THEN
        RETURN x / y;
    END IF;
    FOR digits IN REVERSE 28..0 LOOP
        coefficient := div(abs(x) * ('1e' || digits)::numeric, abs(y));
        remainder := 2 * mod(abs(x) * ('1e' || digits)::numeric, abs(y));
        IF remainder > abs(y) OR remainder = abs(y) AND mod(coefficient, 2) = 1 THEN
            coefficient := coefficient + 1;
        END IF;
        IF coefficient < 79228162514264337593543950336 THEN
            RETURN trim_scale(sign(x) * sign(y) * coefficient * ('1e-' || digits)::numeric);
        END IF;
    END LOOP;
    RETURN rw.skip('decimal_precision');
END $$;

CREATE FUNCTION rw.add(x numeric, y numeric) RETURNS numeric IMMUTABLE RETURN rw.fit_decimal(x + y);
CREATE FUNCTION rw.subtract(x numeric, y numeric) RETURNS numeric IMMUTABLE RETURN rw.fit_decimal(x - y);
CREATE FUNCTION rw.multiply(x numeric, y numeric) RETURNS numeric IMMUTABLE RETURN rw.fit_decimal(x * y);
CREATE OPERATOR rw.+ (FUNCTION = rw.add, LEFTARG = numeric, RIGHTARG = numeric);
CREATE OPERATOR rw.- (FUNCTION = rw.subtract, LEFTARG = numeric, RIGHTARG = numeric);
CREATE OPERATOR rw.* (FUNCTION = rw.multiply, LEFTARG = numeric, RIGHTARG = numeric);
CREATE OPERATOR rw./ (FUNCTION = rw.divide, LEFTARG = numeric, RIGHTARG = numeric);

-- The state is the count, the sum, the sum of the magnitudes, and the largest scale. If the magnitudes fit at that
-- scale, no partial sum is rounded in any order.
CREATE FUNCTION rw.accumulate(state numeric[], x numeric) RETURNS numeric[] IMMUTABLE STRICT
RETURN ARRAY[state[1] + 1, state[2] + x, state[3] + abs(x), greatest(state[4], min_scale(x))];
CREATE FUNCTION rw.finish_sum(state numeric[]) RETURNS numeric STABLE
RETURN CASE WHEN state[1] > 0 AND rw.require(
    state[3] * 10::numeric ^ state[4] < 79228162514264337593543950336 OR scale(state[3]) IS NULL, 'decimal_precision')
    THEN state[2] END;
CREATE FUNCTION rw.finish_average(state numeric[]) RETURNS numeric STABLE
RETURN rw.divide(rw.finish_sum(state), state[1]);
CREATE AGGREGATE rw.sum(numeric) (SFUNC = rw.accumulate, STYPE = numeric[], FINALFUNC = rw.finish_sum,
                                  INITCOND = '{0,0,0,0}');
CREATE AGGREGATE rw.avg(numeric) (SFUNC = rw.accumulate, STYPE = numeric[], FINALFUNC = rw.finish_average,
                                  INITCOND = '{0,0,0,0}');
DO $$
DECLARE
    type text;
BEGIN
    FOREACH type IN ARRAY '{int2,int4,int8}'::text[] LOOP
        EXECUTE format('CREATE FUNCTION rw.accumulate(state numeric[], x %s) RETURNS numeric[] IMMUTABLE STRICT
                        RETURN rw.accumulate(state, x::numeric)', type);
        EXECUTE format('CREATE AGGREGATE rw.avg(%s) (SFUNC = rw.accumulate, STYPE = numeric[],
                        FINALFUNC = rw.finish_average, INITCOND = ''{0,0,0,0}'')', type);
    END LOOP;
    FOREACH type IN ARRAY '{exp,ln,log,log10,sqrt}'::text[] LOOP
        EXECUTE format('CREATE FUNCTION rw.%s(numeric) RETURNS numeric STABLE STRICT
                        RETURN rw.skip(''numeric_algorithms'')::numeric + $1', type);
    END LOOP;
END $$;

CREATE FUNCTION rw.power(x numeric, y numeric) RETURNS numeric STABLE STRICT
RETURN rw.skip('numeric_algorithms')::numeric + x + y;
CREATE FUNCTION rw.pow(x numeric, y numeric) RETURNS numeric STABLE RETURN rw.power(x, y);
CREATE OPERATOR rw.^ (FUNCTION = rw.power, LEFTARG = numeric, RIGHTARG = numeric);
-- Rounds an approximation, unless a relative error of 1e-11 can change the result.
CREATE FUNCTION rw.round_approximate(x numeric, digits int) RETURNS numeric STABLE STRICT
RETURN CASE WHEN rw.require(round(x * (1 - 1e-11), digits) = round(x * (1 + 1e-11), digits), 'numeric_algorithms')
    THEN round(x, digits) END;

CREATE FUNCTION rw.coth(x float8) RETURNS float8 IMMUTABLE RETURN 1 / tanh(x);

-- Conversions

-- Returns `x`, a part of a jsonb value as text, unless it has an object with several keys or a number that is a double
-- in RisingWave.
CREATE FUNCTION rw.check_json_text(x text) RETURNS text STABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
BEGIN
    PERFORM rw.require(x !~ '\d\.\d*0(?!\d)|0\.00000|[\d.]{16}|": [^}]*, "|}, "', 'jsonb_text');
    RETURN x;
END $$;

-- Returns `x` if both systems print it alike.
CREATE FUNCTION rw.check_text(x anyelement) RETURNS anyelement STABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
DECLARE
    type text := rtrim(pg_typeof(x)::text, '[]');
    printed text := x::text;
BEGIN
    PERFORM CASE
        WHEN type = 'numeric' THEN rw.require(printed !~ '\d', 'decimal_scale')
        WHEN type IN ('real', 'double precision') THEN rw.require(printed !~ '\de', 'float_text')
        WHEN type LIKE 'time%' THEN rw.require(printed !~ '\+|\.(\d{1,2}|\d{4,5})(?!\d)', 'time_text')
        WHEN type = 'jsonb' THEN rw.check_json_text(printed) IS NULL
        WHEN type = 'record' OR type LIKE '%struct%' THEN rw.require(printed !~ '\d[.e+]|: ', 'float_text')
    END;
    RETURN x;
END $$;

-- Returns `x` if both systems convert it to jsonb alike. RisingWave converts a decimal to a double.
CREATE FUNCTION rw.check_encoding(x anyelement) RETURNS anyelement STABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
BEGIN
    PERFORM rw.require(pg_typeof(x)::text !~ '^(numeric|real|double)', 'jsonb_text');
    RETURN CASE WHEN pg_typeof(x) = 'jsonb'::regtype THEN x ELSE rw.check_text(x) END;
END $$;

CREATE FUNCTION rw.to_text(x anyelement) RETURNS text STABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
BEGIN
    IF pg_typeof(x) IN ('time'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype) THEN
        RETURN regexp_replace(regexp_replace(regexp_replace(x::text, '(\.(\d{3})?\d)(?!\d)', '\10'),
                                             '(\.(\d{3})?\d\d)(?!\d)', '\10'), '\+00', '+00:00');
    END IF;
    RETURN rw.check_text(x)::text;
END $$;

-- Returns `x` if both systems cast it to `target` alike.
CREATE FUNCTION rw.check_cast(x anyelement, target text) RETURNS anyelement STABLE STRICT LANGUAGE plpgsql
SET search_path = pg_catalog AS $$
BEGIN
    IF target = 'text[]' THEN
        PERFORM rw.check_text(x);
    ELSIF target = 'numeric' AND pg_typeof(x) IN ('float4'::regtype, 'float8'::regtype) THEN
        -- PostgreSQL keeps 6 or 15 digits.
        PERFORM rw.require(x::text::numeric = x::numeric, 'numeric_algorithms');
    END IF;
    RETURN x;
END $$;

CREATE FUNCTION rw.append_text(x text, y anynonarray) RETURNS text STABLE LANGUAGE sql
AS 'SELECT pg_catalog.textcat(x, rw.to_text(y))';
CREATE FUNCTION rw.prepend_text(x anynonarray, y text) RETURNS text STABLE LANGUAGE sql
AS 'SELECT pg_catalog.textcat(rw.to_text(x), y)';
CREATE OPERATOR rw.|| (FUNCTION = rw.append_text, LEFTARG = text, RIGHTARG = anynonarray);
CREATE OPERATOR rw.|| (FUNCTION = rw.prepend_text, LEFTARG = anynonarray, RIGHTARG = text);

-- Returns the subject of a regular expression that has a character class or ignores case.
CREATE FUNCTION rw.check_ascii(x text) RETURNS text STABLE STRICT
RETURN CASE WHEN rw.require(octet_length(x) = length(x), 'character_classes') THEN x END;

CREATE FUNCTION rw."trim"(x text) RETURNS text IMMUTABLE RETURN btrim(x);
CREATE FUNCTION rw."trim"(x text, characters text) RETURNS text IMMUTABLE RETURN btrim(x, characters);

-- Aggregates

CREATE FUNCTION rw.keep_first(anyelement, anyelement) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION rw.keep_last(anyelement, anyelement) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql AS 'SELECT $2';
CREATE FUNCTION rw.keep_input(anyelement, anyelement) RETURNS anyelement IMMUTABLE LANGUAGE sql AS 'SELECT $2';
CREATE AGGREGATE rw.first_non_null(anyelement) (SFUNC = rw.keep_first, STYPE = anyelement);
CREATE AGGREGATE rw.last_non_null(anyelement) (SFUNC = rw.keep_last, STYPE = anyelement);
CREATE AGGREGATE rw.last_input(anyelement) (SFUNC = rw.keep_input, STYPE = anyelement);

-- Time windows are aligned to the Unix epoch plus `shift`.

CREATE FUNCTION rw.tumble_start(t timestamp, size interval, shift interval = '0') RETURNS timestamp STABLE
RETURN CASE WHEN rw.require(date_trunc('month', size) = '0' AND date_trunc('month', shift) = '0', 'month_windows')
    THEN t - mod(mod(extract(epoch FROM t) - extract(epoch FROM shift), extract(epoch FROM size))
                 + extract(epoch FROM size), extract(epoch FROM size)) * interval '1 second' END;
CREATE FUNCTION rw.tumble_start(t date, size interval, shift interval = '0') RETURNS timestamp STABLE
RETURN rw.tumble_start(t::timestamp, size, shift);
CREATE FUNCTION rw.tumble_start(t timestamptz, size interval, shift interval = '0') RETURNS timestamptz STABLE
RETURN rw.tumble_start(t::timestamp, size, shift);

CREATE FUNCTION rw.hop_starts(t timestamp, slide interval, size interval, shift interval = '0') RETURNS SETOF timestamp
STABLE BEGIN ATOMIC
    SELECT generate_series(last - size + slide, last, slide) FROM rw.tumble_start(t, slide, shift) AS last
    WHERE rw.require(date_trunc('month', size) = '0', 'month_windows');
END;
CREATE FUNCTION rw.hop_starts(t date, slide interval, size interval, shift interval = '0') RETURNS SETOF timestamp
STABLE BEGIN ATOMIC SELECT rw.hop_starts(t::timestamp, slide, size, shift); END;
CREATE FUNCTION rw.hop_starts(t timestamptz, slide interval, size interval, shift interval = '0')
RETURNS SETOF timestamptz STABLE BEGIN ATOMIC SELECT rw.hop_starts(t::timestamp, slide, size, shift)::timestamptz; END;

CREATE FUNCTION rw.range(start anycompatible, stop anycompatible, step anycompatible = 1) RETURNS SETOF anycompatible
STABLE LANGUAGE sql AS 'SELECT n FROM generate_series(start, stop, step) AS n WHERE n <> stop';
CREATE FUNCTION rw.range(start timestamp, stop timestamp, step interval) RETURNS SETOF timestamp
STABLE LANGUAGE sql AS 'SELECT n FROM generate_series(start, stop, step) AS n WHERE n <> stop';

-- An array's type gives its one dimension, even if it is empty or NULL ('empty_arrays').

CREATE FUNCTION rw.array_length(x anyarray) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT cardinality(x)';
CREATE FUNCTION rw.array_length(x anyarray, dimension int) RETURNS int IMMUTABLE LANGUAGE sql
AS 'SELECT CASE WHEN dimension = 1 THEN cardinality(x) END';
CREATE FUNCTION rw.array_upper(x anyarray, dimension int) RETURNS int IMMUTABLE LANGUAGE sql
AS 'SELECT rw.array_length(x, dimension)';
CREATE FUNCTION rw.array_lower(x anyarray, dimension int) RETURNS int IMMUTABLE LANGUAGE sql
AS 'SELECT CASE WHEN dimension = 1 THEN 1 END';
CREATE FUNCTION rw.array_ndims(x anyarray) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION rw.array_dims(x anyarray) RETURNS text IMMUTABLE STRICT LANGUAGE sql
AS $$ SELECT format('[1:%s]', cardinality(x)) $$;

CREATE FUNCTION rw.array_min(x anyarray) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql
AS 'SELECT x[i] FROM generate_subscripts(x, 1) AS i ORDER BY 1 LIMIT 1';
CREATE FUNCTION rw.array_max(x anyarray) RETURNS anyelement IMMUTABLE STRICT LANGUAGE sql
AS 'SELECT x[i] FROM generate_subscripts(x, 1) AS i ORDER BY 1 DESC NULLS LAST LIMIT 1';
CREATE FUNCTION rw.array_sort(x anyarray) RETURNS anyarray IMMUTABLE STRICT LANGUAGE sql
AS 'SELECT ARRAY(SELECT x[i] FROM generate_subscripts(x, 1) AS i ORDER BY 1)';
CREATE FUNCTION rw.array_sort(x anyarray, descending bool, nulls_first bool) RETURNS anyarray IMMUTABLE STRICT
LANGUAGE sql AS 'SELECT ARRAY(SELECT x[i] FROM generate_subscripts(x, 1) AS i
                              ORDER BY (x[i] IS NULL) <> nulls_first, CASE WHEN descending THEN x[i] END DESC, x[i])';
CREATE FUNCTION rw.array_sort(x anyarray, descending bool) RETURNS anyarray IMMUTABLE LANGUAGE sql
AS 'SELECT rw.array_sort(x, descending, false)';
CREATE FUNCTION rw.array_reverse(x anyarray) RETURNS anyarray IMMUTABLE STRICT LANGUAGE sql
AS 'SELECT ARRAY(SELECT x[i] FROM generate_subscripts(x, 1) AS i ORDER BY i DESC)';
CREATE FUNCTION rw.array_distinct(x anyarray) RETURNS anyarray IMMUTABLE STRICT LANGUAGE sql
AS 'SELECT ARRAY(SELECT x[min(i)] FROM generate_subscripts(x, 1) AS i GROUP BY x[i] ORDER BY min(i))';
CREATE FUNCTION rw.array_sum(x int4[]) RETURNS int8 IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x int2[]) RETURNS int8 IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x int8[]) RETURNS numeric IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x numeric[]) RETURNS numeric STABLE RETURN (SELECT rw.sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x float4[]) RETURNS float4 IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x float8[]) RETURNS float8 IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_sum(x interval[]) RETURNS interval IMMUTABLE RETURN (SELECT sum(n) FROM unnest(x) AS n);
CREATE FUNCTION rw.array_join(anyarray, text) RETURNS text STABLE LANGUAGE sql AS 'SELECT array_to_string($1, $2)';
CREATE FUNCTION rw.array_join(anyarray, text, text) RETURNS text STABLE LANGUAGE sql
AS 'SELECT array_to_string($1, $2, $3)';
CREATE FUNCTION rw.array_contains(anyarray, anyarray) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 @> $2';
CREATE FUNCTION rw.array_contained(anyarray, anyarray) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 <@ $2';
CREATE FUNCTION rw.array_overlaps(anyarray, anyarray) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 && $2';
CREATE FUNCTION rw.array_is_overlap(anyarray, anyarray) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 && $2';
CREATE FUNCTION rw.array_is_intersect(anyarray, anyarray) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 && $2';
