"""Follows a strategy in memory."""


def best_found(strategy, objective, start):
    tried = [start]

    def evaluate(candidates):
        tried.extend(batch := list(candidates))
        return [objective(candidate) for candidate in batch]

    strategy.run(evaluate, start)
    return min(tried, key=objective)
