-- Small expressions that several files share.

-- The members of a list cell; none for an empty one.
create macro members(cell) as coalesce(string_split(cell, '|'), []);

-- Whether a cell matches a lower-case pattern; an empty cell does not.
create macro mentions(cell, pattern) as coalesce(regexp_matches(lower(cell), pattern), false);

create macro years_between(earlier, later) as date_diff('day', earlier, later) / 365.25;

-- A pair's id comes from its own names, so it does not depend on which other pairs exist. 52 bits survive a float.
create macro pair_id_of(drug_id, indication_id) as
    (md5_number_lower(drug_id || chr(31) || indication_id) >> 12)::bigint;

-- The logarithm of a count that may be zero.
create macro log_size(amount) as ln(amount + 0.5);

-- Numbers sort and join several times faster than names.
create macro holder_id_of(kind, holder) as pair_id_of(kind, holder);
