"""`p2app diff`: which pairs entered, left or moved between two results, and why."""
