"""Tables, columns, vocabularies and settings."""
