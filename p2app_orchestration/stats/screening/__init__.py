"""Which of many columns matter."""
