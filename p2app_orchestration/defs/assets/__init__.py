"""One module per asset group."""
