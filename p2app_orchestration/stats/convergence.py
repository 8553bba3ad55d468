"""What an iterative fit says when it runs out of steps."""


class ConvergenceWarning(UserWarning):
    """As scikit-learn's, which is slow to import."""
