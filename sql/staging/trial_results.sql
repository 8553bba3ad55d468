-- One row per ended trial: all that is known only from its end date.
-- Each recorded result has a score from 0 (positive) to 4 (negative). A trial with none scores 1, "not recorded",
-- and so does one whose results are outside the vocabulary, which the reader reports.
-- A result that came out over 13 months after the end is left out: sponsors may wait for the drug's approval, and the
-- challenge describes a pair on the day that its trial ended.
with timely as (
    select
        * replace (
            if(results_date > end_date + interval 13 month, null, outcomes) as outcomes,
            if(results_date > end_date + interval 13 month, null, results_date::date) as results_date
        )
    from source_trials
),

results as (
    select trial_id, unnest(members(outcomes)) as outcome from timely
),

scored as (
    select
        trial_id,
        avg(score) as mean_score,
        max(score) as worst_score,
        avg((score = 0)::int) as score0_share,
        avg((score = 1)::int) as score1_share,
        avg((score = 2)::int) as score2_share,
        avg((score = 3)::int) as score3_share,
        avg((score = 4)::int) as score4_share
    from results
    inner join outcome_scores using (outcome)
    group by trial_id
)

select
    trial_id,
    trial_ends.end_date,
    results_date,
    status,
    outcomes,
    actual_accrual,
    coalesce(duration_days, date_diff('day', start_date::date, trial_ends.end_date)) as duration_days,
    coalesce(mean_score, 1) as outcome_score_mean,
    coalesce(worst_score, 1) as outcome_score_worst,
    coalesce(score0_share, 0) as score0_share,
    coalesce(score1_share, 1) as score1_share,
    coalesce(score2_share, 0) as score2_share,
    coalesce(score3_share, 0) as score3_share,
    coalesce(score4_share, 0) as score4_share,
    coalesce(score0_share > 0, false) as is_positive,
    mentions(outcomes, 'negative outcome|lack of efficacy|safety/adverse') as is_negative,
    mentions(outcomes, 'safety/adverse') as has_safety_problem
from timely
inner join trial_ends using (trial_id)
left join scored using (trial_id)
order by trial_id
