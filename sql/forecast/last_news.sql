-- One row per pair: the day of its latest news. That is a trial's start, end or result, a filing or a designation.
select
    drug_id,
    indication_id,
    is_approved is null as is_open,
    max(greatest(public_date, end_date, results_date, filing_date, orphan_date, expanded_access_date)) as news_date
from pipeline_pairs
left join pipeline_trials using (pair_id)
left join trial_facts using (trial_id)
group by all
