"""report.html: a module for each part of the page."""
