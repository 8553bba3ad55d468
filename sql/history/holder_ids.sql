-- One row per holder whose history the given pairs and trials read: all that `score` needs of the running counts.
select holder_id_of(kind, holder) as id from pair_holders
union
select holder_id_of(kind, holder) from trial_holders
