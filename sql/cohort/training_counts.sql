-- One row per year from the first outcome to the snapshot: the approved and failed pairs that train its cutoff.
with outcomes as (
    select year(known_date) as outcome_year, is_approved from pair_outcomes semi join usable_trials using (pair_id)
),

years as (
    select unnest(range(min(outcome_year), year($snapshot::date) + 1)) as cutoff from outcomes
)

select
    cutoff,
    count(*) filter (is_approved = 1) as approved_count,
    count(*) filter (is_approved = 0) as failed_count
from years
left join outcomes on outcome_year <= cutoff
group by cutoff
order by cutoff
