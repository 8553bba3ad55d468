"""The one reader of tables, and the extract's files and checks."""
