-- Small expressions that several files share.

-- The members of a list cell; none for an empty one.
create macro members(cell) as coalesce(string_split(cell, '|'), []);

-- Whether a cell matches a lower-case pattern; an empty cell does not.
create macro mentions(cell, pattern) as coalesce(regexp_matches(lower(cell), pattern), false);

create macro years_between(earlier, later) as date_diff('day', earlier, later) / 365.25;

-- A pair's id comes from its own names, so it does not depend on which other pairs exist. 52 bits survive a float.
create macro pair_id_of(drug_id, indication_id) as (md5_number(drug_id || chr(31) || indication_id) >> 76)::bigint;

-- The logarithm of a count that may be zero.
create macro log_size(amount) as ln(amount + 0.5);

-- Numbers sort and join several times faster than names.
create macro holder_id_of(kind, holder) as pair_id_of(kind, holder);

-- A cell in lower case, without what it denies: "unblinded" and "not randomized" mention neither design.
create macro affirmed(cell) as regexp_replace(
    regexp_replace(lower(cell), '\bnon[ -]?inferiority', 'non_inferiority', 'g'),
    '\b(not|no|non|without|never)[ -](an? |double[ -]|single[ -])?\w+([ -]control\w*)?'
    || '|\b(un-?|non)(randomi|blind|mask|control|industr)\w*',
    '',
    'g'
);

-- The weight of something that happened so many years ago. Nothing jumps as time passes.
create macro faded(years, lifetime) as exp(-years / lifetime);

-- 1 at so many years, and falling smoothly on both sides.
create macro around(years, centre, width) as exp(-0.5 * ((years - centre) / width) ** 2);

-- The log odds of `part` in `whole`, pulled toward `usual` as if by `weight` further cases, less that of `usual`.
create macro above_usual(part, whole, usual, weight) as
    ln((part + usual * weight) / (greatest(whole - part, 0) + (1 - usual) * weight)) - ln(usual / (1 - usual));

-- The last day on which a trial was under way, as far as could be told on `day`. Many trials never report their end,
-- so one without an end counts as under way for eight years.
create macro last_day_under_way(start_date, end_date, day) as
    if(end_date <= day, end_date, least(day, start_date + interval 8 year))::date;

-- "1 trial", "2 trials".
create macro counted(amount, noun) as format('{:,} {}{}', round(amount)::bigint, noun, if(round(amount) = 1, '', 's'));

create macro results_in_words(ended, positive, negative, stopped) as if(
    ended = 0,
    'no trial has ended',
    'of ' || counted(ended, 'ended trial') || ', ' || concat_ws(
        ', ',
        nullif(positive, 0) || ' positive',
        nullif(negative, 0) || ' negative',
        nullif(stopped, 0) || ' stopped',
        nullif(ended - positive - negative - stopped, 0) || ' with no clear result known'
    )
);

create macro record_in_words(approvals, advanced, pairs, noun) as if(
    round(greatest(pairs, approvals)) = 0,
    'no ' || noun || ' recorded',
    format(
        'of {}, {:,} taken to phase 3 by a company and {:,} approved so far',
        counted(greatest(pairs, approvals), noun), round(advanced)::bigint, round(approvals)::bigint
    )
);
