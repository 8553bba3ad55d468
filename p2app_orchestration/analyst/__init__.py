"""What an analyst asks of a published forecast: scores, what-ifs, explanations, portfolios and differences."""
