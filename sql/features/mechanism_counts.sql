-- One row per case, mechanism and scope (overall, same area, same disease type): other pairs resolved and approved.
select case_id, kind as scope, approved_pairs as approved_count, approved_pairs + failed_pairs as resolved_count
from holder_counts
where kind like 'mechanism%'
order by all
