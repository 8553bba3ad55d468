"""What is known about a pair on a date."""
