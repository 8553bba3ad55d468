-- One row per level (a pair, or a trial of a pair) and reason, in the order of the rules: how many it dropped and left.
with totals as (
    select 'trial' as level, count(*) as total from row_verdicts
    union all
    select 'pair', count(*) from pairs
),

counts as (
    select level, reason, count(*) as dropped_count from dropped group by level, reason
)

select
    level,
    rule,
    reason,
    description,
    total,
    coalesce(dropped_count, 0) as dropped_count,
    (total - sum(coalesce(dropped_count, 0)) over (partition by level order by position))::bigint as remaining_count
from totals
inner join drop_reasons on list_contains(members(levels), level)
left join counts using (level, reason)
order by level desc, position
