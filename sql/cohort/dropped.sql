-- One row per dropped trial of a pair, and per dropped pair, under the first cohort rule that it fails.
with verdicts as (
    select 'trial' as level, trial_id, drug_id, indication_id, reason
    from row_verdicts
    left join pairs using (pair_id)
    where reason is not null

    union all

    select
        'pair',
        null,
        drug_id,
        indication_id,
        case
            when status = 'approved' and known_date is null then 'approval_undated'
            when pair_id not in (select pair_id from trial_pairs) then 'no_trial'
            else 'no_usable_trial'
        end
    from source_pairs
    inner join pairs using (drug_id, indication_id)
    left join pair_outcomes using (pair_id)
    anti join usable_trials using (pair_id)
)

select level, trial_id, drug_id, indication_id, rule, reason, description
from verdicts
inner join drop_reasons using (reason)
order by level desc, position, drug_id, indication_id, trial_id
