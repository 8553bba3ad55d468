"""analyses.html: the findings of `challenge.analyses`, in words and pictures."""
