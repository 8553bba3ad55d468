-- One row per case: its own trials up to the as-of date, summarised. Phase 2 figures are over usable trials.
with own as (
    select
        case_trials.*,
        trials.* exclude (trial_id, phase, known_date),
        trial_results.* exclude (trial_id)
    from case_trials
    inner join trials using (trial_id)
    left join trial_results on case_trials.trial_id = trial_results.trial_id and has_ended
),

phase2 as (
    select
        case_id,
        min(usable_end_date) as first_end_date,
        max(usable_end_date) as prediction_date,
        count(*) as trial_count,
        sum(score0_share) as positive_count,
        sum(score2_share) as inconclusive_count,
        sum(score3_share) as business_stop_count,
        sum(score4_share) as negative_count,
        sum((status = 'terminated')::int)::double as terminated_count,
        sum(has_safety_problem::int)::double as safety_problem_count,
        avg(outcome_score_mean) as mean_outcome_score,
        sum(coalesce(actual_accrual, target_accrual)) as patient_count,
        avg(log_size(coalesce(actual_accrual, target_accrual))) as mean_log_patients,
        avg(least(actual_accrual / target_accrual, 1.5)) filter (actual_accrual >= 0 and target_accrual > 0)
            as accrual_ratio,
        avg(ln(duration_days + 30)) as mean_log_duration,
        avg(log_size(sites)) as mean_log_sites,
        avg(log_size(len(members(locations)))) as mean_log_countries,
        avg(is_phase_2_3::int) as phase_2_3_share,
        avg(is_randomized::int) as randomized_share,
        avg(is_blinded::int) as blinded_share,
        avg(is_controlled::int) as controlled_share,
        avg(tests_efficacy::int) as efficacy_share,
        avg(is_pharmacokinetic::int) as pharmacokinetic_share,
        avg(uses_biomarker::int) as biomarker_share,
        avg(coalesce(min_age_years < 16, false)::int) as paediatric_share,
        avg(has_top20_sponsor::int) as top20_share,
        avg(has_industry_sponsor::int) as industry_share,
        avg(has_academic_sponsor::int) as academic_share,
        string_agg(sponsors, '|') as sponsor_mentions
    from own
    where is_usable
    group by case_id
),

latest_phase2 as (
    select case_id, avg(outcome_score_mean) as last_outcome_score
    from own
    inner join phase2 using (case_id)
    where usable_end_date = prediction_date
    group by case_id
),

other_phases as (
    select
        case_id,
        count(*) filter (phase = 1) as phase1_count,
        count(*) filter (phase = 1 and is_positive) as phase1_positive_count,
        count(*) filter (phase = 1 and (is_negative or status = 'terminated')) as phase1_setback_count,
        count(*) filter (phase = 3) as phase3_count,
        count(*) filter (phase = 3 and is_positive) as phase3_positive_count,
        count(*) filter (phase = 3 and outcome_score_worst = 4) as phase3_negative_count,
        count(*) filter (phase = 4) as phase4_count,
        count(*) filter (not has_ended) as ongoing_count
    from own
    group by case_id
)

select
    phase2.* exclude (sponsor_mentions),
    array_to_string(list_sort(list_distinct(members(sponsor_mentions))), '|') as sponsors,
    last_outcome_score,
    other_phases.* exclude (case_id),
    years_between(first_end_date, prediction_date) as programme_years
from phase2
inner join latest_phase2 using (case_id)
inner join other_phases using (case_id)
