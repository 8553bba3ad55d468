"""The analyses that are made on demand. Each returns its findings, which `pages.analyses` shows."""
