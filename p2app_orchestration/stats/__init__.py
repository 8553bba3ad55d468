"""General statistical tools that know nothing of drugs."""
