"""Where a treatment's effect differs."""
