-- One row per case: the records of its drug, mechanisms, disease and lead sponsor on the as-of date. They are of the
-- other pairs alone, so nothing that happens in the pair's own trials moves them. Several mechanisms are averaged.
-- A lift is the log odds of a rate above the rate of all pairs, and a short record says little.
with wanted as (
    select case_id, pair_id, years_back, kind, group_id from cases inner join case_groups using (pair_id)
    where kind <> 'sponsor'
    union all
    select case_id, pair_id, years_back, 'sponsor', holder_id_of('sponsor', lower(lead_sponsor))
    from cases
    inner join programmes using (case_id)
    where lead_sponsor is not null
),

looked_up as (
    select
        case_id,
        wanted.kind,
        pair_groups.pair_id is not null as is_member,
        exp(wanted.years_back / $memory_years::double) as to_date,
        coalesce(columns(group_records.* exclude (group_id, years_back)), 0)
    from wanted
    asof left join group_records
        on wanted.group_id = group_records.group_id and wanted.years_back <= group_records.years_back
    left join pair_groups on wanted.pair_id = pair_groups.pair_id and wanted.group_id = pair_groups.group_id
),

own as (select * from looked_up where kind = 'pair'),

usual as materialized (
    select
        case_id,
        (approvals + 1) / (company_pairs + 10) as approval_rate,
        (approvals + 1) / (tested + approvals + 5) as success_rate,
        (advanced + 1) / (tested + advanced + 3) as advance_rate,
        (positives + 1) / (ends + 4) as positive_rate,
        (approvals + 1) / (approvals + failures + 4) as decided_rate,
        (advanced + 1) / (advanced + failures + 4) as gate_rate,
        (setbacks + 1) / (ends + 4) as setback_rate
    from looked_up
    where kind = 'all'
),

others as materialized (
    select
        case_id,
        theirs.kind,
        theirs.is_member::int as m,
        theirs.pairs - m * own.pairs as pairs,
        theirs.company_pairs - m * own.company_pairs as company_pairs,
        theirs.tested - m * own.tested as tested,
        theirs.advanced - m * own.advanced as advanced,
        theirs.approvals - m * own.approvals as approvals,
        theirs.company_trials - m * own.company_trials as company_trials,
        theirs.academic_trials - m * own.academic_trials as academic_trials,
        theirs.failures - m * own.failures as failures,
        theirs.ends - m * own.ends as ends,
        theirs.positives - m * own.positives as positives,
        theirs.setbacks - m * own.setbacks as setbacks,
        greatest(theirs.recent_company_trials - m * own.recent_company_trials, 0) * own.to_date as recent_company_trials,
        greatest(theirs.recent_academic_trials - m * own.recent_academic_trials, 0) * own.to_date
            as recent_academic_trials,
        greatest(theirs.recent_late_trials - m * own.recent_late_trials, 0) * own.to_date as recent_late_trials,
        greatest(theirs.recent_owner_trials - m * own.recent_owner_trials, 0) * own.to_date as recent_owner_trials,
        greatest(theirs.recent_setbacks - m * own.recent_setbacks, 0) * own.to_date as recent_setbacks,
        greatest(theirs.recent_designations - m * own.recent_designations, 0) * own.to_date as recent_designations,
        greatest(theirs.latest_company_trials - m * own.latest_company_trials, 0) * own.to_date ** 3
            as latest_company_trials,
        greatest(theirs.latest_owner_trials - m * own.latest_owner_trials, 0) * own.to_date ** 3 as latest_owner_trials,
        theirs.recent_approvals * own.to_date as recent_approvals,
        theirs.recent_pharmacology * own.to_date as recent_pharmacology
    from looked_up as theirs
    inner join own using (case_id)
    where theirs.kind not in ('pair', 'all')
),

-- Not materialized, so that each kind below works out only its own columns.
rated as not materialized (
    select
        case_id,
        kind,
        pairs as pair_count,
        approvals as approval_count,
        advanced as advanced_count,
        recent_company_trials as new_trial_count,
        ln(1 + pairs) as pairs,
        ln(1 + approvals) as approvals,
        ln(1 + recent_approvals) as recent_approvals,
        ln(1 + recent_company_trials) as recent_company_trials,
        ln(1 + recent_academic_trials) as recent_academic_trials,
        ln(1 + recent_late_trials) as recent_late_trials,
        ln(1 + recent_pharmacology) as recent_pharmacology,
        ln(1 + recent_owner_trials) as recent_owner_trials,
        ln(1 + recent_setbacks) as recent_setbacks,
        ln(1 + recent_designations) as recent_designations,
        ln(1 + latest_company_trials) as latest_company_trials,
        ln(1 + latest_owner_trials) as latest_owner_trials,
        (academic_trials + 0.5) / (company_trials + academic_trials + 2) as academic_share,
        above_usual(others.approvals, others.company_pairs, approval_rate, 20) as approval_lift,
        above_usual(others.approvals, others.tested + others.approvals, success_rate, 8) as success_lift,
        above_usual(advanced, tested + advanced, advance_rate, 8) as advance_lift,
        above_usual(others.approvals, others.approvals + failures, decided_rate, 8) as decided_lift,
        above_usual(advanced, advanced + failures, gate_rate, 8) as gate_lift,
        above_usual(positives, ends, positive_rate, 15) as positive_lift,
        above_usual(setbacks, ends, setback_rate, 15) as setback_lift
    from others
    inner join usual using (case_id)
),

of_drug as (select case_id, columns(* exclude (case_id, kind)) as 'drug_\0' from rated where kind = 'drug'),

of_mechanisms as (
    select case_id, avg(columns('_count$|_lift$|^pairs$')) as 'mechanism_\0' from rated where kind = 'mechanism' group by all
),

of_target_fits as (
    select case_id, avg(columns('(decided|gate)_lift$')) as 'target_fit_\0' from rated where kind = 'target_fit' group by all
),

of_indication as (
    select case_id, columns('_count$|_lift$|^pairs$|^recent_approvals$') as 'indication_\0' from rated where kind = 'indication'
),

of_group as (select case_id, columns('(success|decided|gate)_lift$') as 'group_\0' from rated where kind = 'group'),

of_sponsor as (select case_id, columns('_count$|_lift$|^pairs$|approvals$') as 'sponsor_\0' from rated where kind = 'sponsor')

from of_drug
left join of_mechanisms using (case_id)
left join of_target_fits using (case_id)
left join of_indication using (case_id)
left join of_group using (case_id)
left join of_sponsor using (case_id)
