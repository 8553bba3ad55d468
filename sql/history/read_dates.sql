-- One row per case: the last day whose events its histories include. That is the day before its as-of date, so that
-- a pair's own outcome is never among them, and at the latest the cutoff.
select case_id, pair_id, least(as_of_date::date - 1, $cutoff_date::date) as read_date from cases
