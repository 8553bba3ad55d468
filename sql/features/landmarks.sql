-- One row per pair and each anniversary of the cutoff date on which it was open, the cutoff itself included.
with anniversaries as (
    select years_back, ($cutoff_date::date - to_years(years_back::int))::date as as_of_date
    from range($max_years_back::int + 1) as years (years_back)
)

select pair_id, as_of_date, years_back, is_approved, outcome_date, weight
from known_pairs
inner join failure_weights using (pair_id)
inner join anniversaries on first_end_date <= as_of_date and coalesce(outcome_date > as_of_date, true)
where weight > 0
order by pair_id, as_of_date
