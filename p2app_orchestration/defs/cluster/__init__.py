"""Running the same assets on Celery workers."""
