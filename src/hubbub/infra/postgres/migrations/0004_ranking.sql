-- The sorts live here alone, so that a rebuild's ORDER BY and an event handler cannot disagree.
-- Each is a single expression, which the planner inlines.

-- Ten times the score is worth 12.5 hours. The clock plays no part, so a stored value never goes stale.
CREATE FUNCTION hot(ups integer, downs integer, created_at timestamptz) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN round((
    sign((ups - downs)::float8) * log(greatest(abs(ups - downs), 1)::float8)
    + (date_part('epoch', created_at) - 1134028003) / 45000
) * 1e7::float8) / 1e7::float8;

-- Many votes, evenly split.
CREATE FUNCTION controversy(ups integer, downs integer) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ups <= 0 OR downs <= 0 THEN 0
    ELSE power(ups::float8 + downs, least(ups, downs)::float8 / greatest(ups, downs)) END;

-- The lower end of the 80% Wilson interval of the share of upvotes, multiplied through by the number of
-- votes. 1.281551565545 is z, and 1.642374415151 its square.
CREATE FUNCTION best(ups integer, downs integer) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ups <= 0 THEN 0 ELSE (
    ups + 1.642374415151::float8 / 2
    - 1.281551565545::float8 * sqrt(ups::float8 * downs / (ups::float8 + downs) + 1.642374415151::float8 / 4)
) / (ups::float8 + downs + 1.642374415151::float8) END;

-- Net votes per view. The 20 assumed views keep one early vote from topping the list.
CREATE FUNCTION rising(ups integer, downs integer, views integer) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (ups - downs)::float8 / (views::float8 + 20);
