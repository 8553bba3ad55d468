"""Everything that people read: pages, figures, workbooks and terminal output."""
