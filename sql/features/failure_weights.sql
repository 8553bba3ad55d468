-- One row per training or open pair: how many pairs it stands for among those that were open at past landmarks.
-- An undated failure stays open until its assumed date, often long after the database stopped calling it active. That
-- is also so on an earlier cutoff date, but the open pairs of the snapshot are the active ones alone. So for the live
-- cutoff, dated failures stand in for undated ones that got as far, each for a limited number.
with pairs_so_far as (
    select
        pair_id,
        known_pairs.is_approved = 0 and $is_live::boolean as is_reweighted,
        is_date_assumed,
        phase3_date is not null as reached_phase3
    from known_pairs
    inner join courses using (pair_id)
    left join pair_outcomes using (pair_id)
),

failures as (
    select
        reached_phase3,
        count(*) filter (not is_date_assumed) as dated_count,
        count(*) filter (is_date_assumed) as undated_count,
        least(undated_count, $max_stand_ins::int * dated_count) as replaced_count
    from pairs_so_far
    where is_reweighted
    group by reached_phase3
)

select
    pair_id,
    case
        when is_reweighted and is_date_assumed then 1 - replaced_count / undated_count
        when is_reweighted then 1 + replaced_count / dated_count
        else 1
    end::double as weight
from pairs_so_far
left join failures using (reached_phase3)
