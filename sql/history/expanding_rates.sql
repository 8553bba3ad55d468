-- One row per year: the share approved among the pairs resolved by its end (an expanding window).
-- Failures are known years before approvals, so this runs below the eventual rate.
with yearly as (
    select year(coalesce(outcome_date, prediction_date)) as year, count(*) as resolved, sum(is_approved) as approved
    from known_pairs
    where is_approved is not null
    group by all
)

select
    year,
    (sum(resolved) over up_to_year)::bigint as resolved_count,
    (sum(approved) over up_to_year)::bigint as approved_count,
    approved_count / resolved_count as approval_rate
from yearly
window up_to_year as (order by year)
order by year
