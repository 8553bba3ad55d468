-- One row per segment (a disease group, or with `by_area` a therapeutic area) and year since a pair's first phase 2
-- result: the pairs at risk, approved and failed.
-- A pair that is still open is at risk for the part of its last year that has passed.
with followed as (
    select
        if($by_area::boolean, therapeutic_area, disease_group) as segment,
        is_approved,
        years_between(first_end_date, coalesce(outcome_date, $cutoff_date::date)) as years
    from known_pairs
    inner join pairs using (pair_id)
    inner join indication_classes using (indication_id)
),

pair_years as (
    select segment, is_approved, years, unnest(range(floor(years)::int + 1)) as year from followed
)

select
    segment,
    year,
    sum(if(is_approved is null, least(years - year, 1), 1))::double as at_risk,
    count(*) filter (is_approved = 1 and year = floor(years)) as approved_count,
    count(*) filter (is_approved = 0 and year = floor(years)) as failed_count
from pair_years
group by segment, year
order by segment, year
