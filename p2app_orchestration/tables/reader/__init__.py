"""The one reader of tables as people save them. Start at `table` (typed columns) or `cells` (text)."""
