"""A set of pairs as a whole: which they are, what they are worth, and how they may turn out."""
