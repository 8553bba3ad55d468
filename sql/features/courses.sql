-- One row per training or open pair: what followed its prediction date, as far as it was known on the cutoff date.
-- This is what the cure model learns from. It is never a predictor.
select
    pair_id,
    min(trials.known_date) filter (phase = 3 and trials.known_date <= coalesce(outcome_date, 'infinity'))
        as phase3_date,
    bool_or(phase = 2 and trial_results.end_date is null) as has_ongoing_phase2
from known_pairs
inner join trial_pairs using (pair_id)
inner join trials using (trial_id)
left join trial_results using (trial_id)
group by pair_id
order by pair_id
