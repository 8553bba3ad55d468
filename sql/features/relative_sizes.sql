-- One row per case and usable trial: the log size of the trial and of its pair's programme, less the mean of the
-- others in the same disease type and in the same therapeutic area. A disease type with under 10 trials (for trial
-- size) or 4 pairs (for programme size) gives way to its area.
with trial_sizes as (
    select
        case_id,
        trial_id,
        log_size(coalesce(actual_accrual, target_accrual)) as size,
        size - (sum(size) over area - size) / nullif(count(size) over area - 1, 0) as trial_size_in_area,
        size - (sum(size) over disease - size) / nullif(count(size) over disease - 1, 0) as in_disease,
        if(count(size) over disease < 10, trial_size_in_area, in_disease) as trial_size_in_disease
    from trial_rows
    inner join pair_features using (case_id)
    window area as (partition by therapeutic_area), disease as (partition by disease_type)
),

programme_sizes as (
    select
        case_id,
        log_size(patient_count) as patients,
        ln(trial_count) as trials,
        count(*) over disease < 4 as is_rare,
        patients - (sum(patients) over area - patients) / nullif(count(patients) over area - 1, 0) as patients_in_area,
        trials - (sum(trials) over area - trials) / nullif(count(*) over area - 1, 0) as trials_in_area,
        patients - (sum(patients) over disease - patients) / nullif(count(patients) over disease - 1, 0)
            as patients_in_disease,
        trials - (sum(trials) over disease - trials) / nullif(count(*) over disease - 1, 0) as trials_in_disease
    from pair_features
    window area as (partition by therapeutic_area), disease as (partition by disease_type)
)

select
    case_id,
    trial_id,
    trial_size_in_area,
    trial_size_in_disease,
    patients_in_area as programme_patients_in_area,
    if(is_rare, patients_in_area, patients_in_disease) as programme_patients_in_disease,
    trials_in_area as programme_trials_in_area,
    if(is_rare, trials_in_area, trials_in_disease) as programme_trials_in_disease
from trial_sizes
inner join programme_sizes using (case_id)
order by case_id, trial_id
