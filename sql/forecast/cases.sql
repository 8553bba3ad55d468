-- One row per pair and each anniversary of the cutoff on which it was in clinical development; `years_back` 0 is the
-- cutoff itself. Where failures are inferred, a pair is gone on the days on which it had been quiet for `quiet_years`.
-- To learn when failures get recorded, a failed pair also has the first anniversary on which it `has_failed`. One that
-- failed on an unknown day has every anniversary.
with anniversaries as (
    select years_back::int as years_back, ($cutoff_date::date - to_years(years_back::int))::date as as_of_date
    from range($max_years_back::int + 1) as years (years_back)
),

dated as (
    select
        pair_id,
        years_back,
        as_of_date,
        phase,
        is_company is not false as is_company_led,
        greatest(public_date, last_day_under_way(start_date, end_date, as_of_date)) as alive_date,
        coalesce(is_stopped and end_date <= as_of_date or result = 'negative' and results_date <= as_of_date, false)
            as is_setback
    from pipeline_trials
    inner join trial_facts using (trial_id)
    inner join anniversaries on public_date <= as_of_date
    where phase <= 3
),

begun as (
    select
        pair_id,
        years_back,
        as_of_date,
        max(phase) as furthest_phase,
        bool_or(phase = 3 and is_company_led) as is_late,
        years_between(max(alive_date), as_of_date) as years_quiet,
        coalesce(years_between(max(alive_date) filter (is_company_led), as_of_date), years_quiet) as years_since_company,
        max(alive_date) filter (is_setback) is not distinct from max(alive_date) as ended_badly
    from dated
    group by pair_id, years_back, as_of_date
)

select
    begun.* exclude (years_quiet),
    if(is_approved = 1, outcome_date, null) as approval_date,
    is_approved is not distinct from 0 and outcome_basis = 'assumed' as is_failure_undated,
    coalesce(outcome_date <= as_of_date, false) and not is_failure_undated as has_failed
from begun
inner join pipeline_pairs using (pair_id)
where
    (outcome_date is null or is_failure_undated or outcome_date > as_of_date - to_years((is_approved = 0)::int))
    and ($quiet_years::double is null or is_stated_active or years_quiet < $quiet_years::double)
order by pair_id, years_back
