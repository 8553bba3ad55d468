"""Models of the time to approval and to failure, with open pairs as censored data."""
