"""The report's sections on the 2019 challenge. A run of only the forecast leaves them out."""
