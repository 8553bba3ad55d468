"""From an extract to the pairs of a cutoff, and what was known of them then."""
