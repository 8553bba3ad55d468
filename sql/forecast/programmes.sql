-- One row per case: what the pair's own trials say of it. `forecast/terms.py` lists which columns the model reads.
-- Trials are early (phase 1), middle (1/2 to 2/3) or late (3).
--
-- Common sense rests on one rule: when a trial ends, a term that the end or the result changes must move with the
-- news, in the direction that its declaration gives. So a trial counts as it did while it ran unless it was a setback,
-- and fades from its end on. A null term means "not stated", and the model puts the average in its place.
with clinical as (
    select *, max(phase) over (partition by case_id) as furthest_phase from case_trials where phase <= 3
),

marketed as (
    select case_id, count(*) as phase4_count from case_trials where phase = 4 group by case_id
),

summed as (
    select
        case_id,
        -- Facts, for people.
        max(phase) as furthest_phase,
        count(*) as trial_count,
        sum(company)::int as company_trial_count,
        count(*) filter (years_over = 0 and not has_ended) as running_count,
        count(*) filter (years_over = 0 and not has_ended and phase = furthest_phase) as furthest_running_count,
        count(*) filter (age < 2) as new_count,
        count(*) filter (has_ended) as ended_count,
        count(*) filter (readout <> 'none') as result_count,
        count(*) filter (is_positive) as positive_count,
        count(*) filter (is_negative) as negative_count,
        count(*) filter (is_setback and not is_negative) as stopped_count,
        count(*) filter (is_late) as late_count,
        count(*) filter (is_late and company = 1) as late_company_count,
        count(*) filter (is_late and is_positive) as late_positive_count,
        count(*) filter (is_late and is_negative) as late_negative_count,
        count(*) filter (is_late and is_setback and not is_negative) as late_stopped_count,
        count(*) filter (is_late and years_over = 0 and not has_ended) as late_running_count,
        count(*) filter (is_late and has_ended) as late_ended_count,
        min(years_over) as years_since_activity,
        max(end_date) filter (phase = 2 and has_ended and is_usable) as phase2_end_date,
        max(sites) as most_sites,
        sum(patient_count)::double as patient_total,
        bool_or(uses_biomarker) as uses_biomarker,
        arg_max(lead_sponsor, (company, phase, ownership, start_date, lead_sponsor)) as lead_sponsor,
        string_agg(sponsors, '|') as sponsor_mentions,
        min(years_over) filter (is_late and is_positive and ownership >= 0.5) as years_since_own_success,
        min(years_over) filter (is_middle and is_positive and ownership >= 0.5) as years_since_own_proof,

        -- How far the pair has come, and who took it there.
        max(company * pivotal) as has_late_company,
        max(ownership * pivotal) as has_late_owner,
        coalesce(max(company) filter (is_middle), 0) as has_middle_company,
        max(ownership) as ownership,
        avg(company) as company_share,
        max(coalesce(has_company, true)::int) as has_company,
        max(is_large_company::int) as has_large_company,
        avg(is_company_only::int) filter (phase = furthest_phase) as company_only_share,
        ln(count(*)) as trials,
        ln(1 + sum(company)) as company_trials,
        ln(1 + sum(company * pivotal)) as late_company_trials,
        ln(1 + sum((1 - company) * pivotal)) as late_academic_trials,
        ln(1 + max(age)) as programme_age,
        ln(1 + coalesce(max(age) filter (is_late and company = 1), 0)) as late_age,
        ln(1 + coalesce(max(age) filter (is_middle and company = 1), 0)) as middle_age,
        -- A company that has not moved on after four years of phase 2 seldom will.
        (1 - has_late_company) * least(greatest(exp(middle_age) - 5, 0), 6) as stalled,
        ln(1 + sum(company * faded(age, 1.5))) as new_company_trials,
        ln(1 + sum((1 - company) * faded(age, 1.5))) as new_academic_trials,
        ln(1 + sum(company * pivotal * faded(age, 1))) as new_late_trials,

        -- What is under way, or ended well not long ago.
        max(standing) as any_standing,
        max(standing * company) as company_standing,
        max(standing * company * pivotal) as late_standing,
        max(standing * ownership * pivotal) as late_owner_standing,
        max(standing * is_large_company::int * pivotal) as late_large_standing,
        ln(1 + sum(standing * company * pivotal)) as late_breadth,
        max(standing * company * pivotal * around(age, 3, 1.5)) as late_due,
        max(standing * company * is_middle::int) as middle_standing,
        max(standing * ownership * is_middle::int) as middle_owner_standing,
        ln(1 + sum(standing * company * is_middle::int)) as middle_breadth,
        max(standing * company * is_middle::int * around(age, 3, 1.5)) as middle_due,
        max(standing * ownership * is_early::int) as early_owner_standing,
        ln(1 + sum(standing * company * is_early::int)) as early_breadth,
        ln(1 + min(years_silent)) as silence,
        greatest(min(years_silent) - 3, 0) as long_silence,

        -- Results.
        max(is_completed::int * standing * company * pivotal) as late_completed,
        max(is_completed::int * standing * company * is_middle::int) as middle_completed,
        max((is_late and is_positive)::int) as late_positive,
        max((is_late and is_positive)::int * standing * company) as late_positive_fresh,
        sum((is_late and is_positive)::int) / greatest(sum(is_late::int), 1) as late_positive_share,
        max((is_late and is_negative)::int) as late_negative,
        sum((is_late and is_negative)::int) / greatest(sum(is_late::int), 1) as late_negative_share,
        sum((is_late and has_ended and not is_completed)::int) / greatest(sum(is_late::int), 1) as late_setback_share,
        ln(1 + sum((is_middle and is_positive)::int)) as middle_positives,
        max((is_middle and is_positive)::int * standing) as middle_positive_fresh,
        sum((is_middle and is_positive)::int) / greatest(sum(is_middle::int), 1) as middle_positive_share,
        ln(1 + sum((is_middle and is_negative)::int)) as middle_negatives,
        sum((is_middle and is_negative)::int) / greatest(sum(is_middle::int), 1) as middle_negative_share,
        sum((is_middle and is_setback)::int) / greatest(sum(is_middle::int), 1) as middle_setback_share,
        sum((is_middle and has_ended and not is_completed)::int) / greatest(sum(is_middle::int), 1) as middle_doubt_share,
        avg((is_early and is_positive)::int) as early_positive_share,
        avg((is_early and is_setback)::int) as early_setback_share,

        -- Size and design. Enrolment is known only from a trial's end.
        ln(1 + sum(is_completed::int * company * coalesce(patient_count, target_accrual, if(is_late, 300, 50))) / 50)
            as patients,
        avg(log_size(target_accrual)) filter (phase = furthest_phase) as planned_size,
        max(log_size(sites)) filter (phase = furthest_phase) as sites,
        max(log_size(sites) * company * standing) as standing_sites,
        max(log_size(country_count)) filter (phase = furthest_phase) as countries,
        max(is_in_major_market::int * company) as major_market,
        avg(is_randomized::int) filter (phase = furthest_phase) as randomized,
        avg(is_blinded::int) filter (phase = furthest_phase) as blinded,
        max(is_randomized::int * company * pivotal * standing) as late_randomized,
        max(is_blinded::int * company * pivotal * standing) as late_blinded,
        -- A trial of many drugs or diseases says less about each of them.
        avg(1 / pair_count) as dedicated_share,
        max(standing * company * pivotal / pair_count) as late_dedicated,
        max(is_monitored::int * company * standing) as monitored,
        avg(uses_biomarker::int) as biomarker_share,
        max(is_extension::int * company * faded(age, 3)) as extension,
        max(is_registrational::int) as registrational
    from clinical
    group by case_id
)

select
    summed.* exclude (sponsor_mentions),
    array_to_string(list_sort(list_distinct(members(sponsor_mentions))), '|') as sponsors,
    ln(1 + coalesce(phase4_count, 0)) as phase4_trials
from summed
left join marketed using (case_id)
