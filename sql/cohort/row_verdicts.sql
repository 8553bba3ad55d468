-- One row per trial and pair, and one per trial without a pair: the first cohort rule that it fails, if any.
-- A pre-split extract comes filtered, so only the phase is looked at.
select
    source_trials.trial_id,
    pair_id,
    row_id,
    coalesce(stand_in_date, source_trials.end_date::date) as end_date,
    case
        when stand_in_date is not null then null
        when not list_contains($phase2_phases::varchar[], phase) then 'not_phase2'
        when pair_id is null then 'no_pair'
        when source_trials.status not in ('completed', 'terminated') then 'not_finished'
        when source_trials.end_date is null then 'no_end_date'
        when sponsors is null then 'no_sponsor'
        when disease_types is null then 'no_disease_type'
        when source_trials.end_date > pair_outcomes.outcome_date then 'ended_after_outcome'
        when source_pairs.status = 'approved' and pair_outcomes.outcome_date is null then 'approval_undated'
    end as reason
from source_trials
left join trial_pairs using (trial_id)
left join pairs using (pair_id)
left join source_pairs using (drug_id, indication_id)
left join pair_outcomes using (pair_id)
