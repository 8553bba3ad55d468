"""Figures, pages and workbooks."""
