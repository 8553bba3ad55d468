-- One row per trial and pair: the join of the trial database to the drug database (many to many).
-- A pre-split extract has only the year in which phase 2 ended. The middle of that year stands in for it, to order
-- events; a missing year takes the pair's other rows' or else the median of its side of the split.
with years as (
    select
        links.trial_id,
        links.row_id,
        pair_id_of(drug_id, indication_id) as pair_id,
        case when source_pairs.split = 'train' then $presplit_cutoff_date::date else $snapshot::date end as latest_date,
        case when source_pairs.split is not null then coalesce(
            links.end_year,
            max(links.end_year) over (partition by drug_id, indication_id),
            median(links.end_year) over (partition by source_pairs.split),
            year($presplit_cutoff_date::date)
        ) end as end_year
    from source_trial_pairs as links
    inner join source_pairs using (drug_id, indication_id)
)

select
    trial_id,
    pair_id,
    row_id,
    case when end_year is not null then least(make_date(end_year::int, 7, 1), latest_date) end as stand_in_date
from years
order by pair_id, trial_id
