"""The super learner, its members and its assessment."""
