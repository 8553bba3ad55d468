-- One row per case (a pair on an as-of date) and each of its trials that was public by then, as it stood on that day.
-- `standing` is 1 for a trial under way and fades after its end. It is 0 for one that was stopped or was negative.
with latecomers as (
    select drug_id, max(arrival) + 1 as next_arrival from drug_companies group by drug_id
),

links as (
    select
        pair_id,
        trial_facts.*,
        -- Nobody is taken to be a hospital without being called one.
        coalesce(is_company, true)::int as company,
        company / coalesce(arrival, if(lead_sponsor is null, 1, next_arrival), 1) as ownership
    from pipeline_trials
    inner join pipeline_pairs using (pair_id)
    inner join trial_facts using (trial_id)
    left join drug_companies
        on pipeline_pairs.drug_id = drug_companies.drug_id and lower(lead_sponsor) = drug_companies.company_key
    left join latecomers on pipeline_pairs.drug_id = latecomers.drug_id
)

select
    case_id,
    links.* exclude (pair_id, trial_id, registry_id, drug_ids, result, is_stopped, patients),
    as_of_date,
    phase = 3 as is_late,
    phase < 3 and phase_label <> '1' as is_middle,
    -- A trial of phase 2/3 may or may not become the pivotal one.
    if(is_late, 1, (phase_label = '2/3')::int / 2) as pivotal,
    phase_label = '1' as is_early,
    coalesce(end_date <= as_of_date, false) as has_ended,
    coalesce(if(results_date <= as_of_date, links.result, null), 'none') as readout,
    readout = 'positive' as is_positive,
    readout = 'negative' as is_negative,
    has_ended and links.is_stopped and not is_positive or readout in ('negative', 'dropped') as is_setback,
    has_ended and not is_setback and readout <> 'inconclusive' as is_completed,
    if(has_ended, links.patients, null) as patient_count,
    years_between(start_date, as_of_date) as age,
    years_between(last_day_under_way(start_date, end_date, as_of_date), as_of_date) as years_over,
    -- A setback is no sign of life. It counts as four years of silence, or as many as if the trial had never reported.
    years_between(last_day_under_way(start_date, null::date, as_of_date), as_of_date) as years_overdue,
    if(is_setback, greatest(years_over, 4, years_overdue), years_over) as years_silent,
    (not is_setback)::int * faded(years_over, 1.5) as standing
from cases
inner join links using (pair_id)
where public_date <= as_of_date
