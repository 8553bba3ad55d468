"""Whatever is fitted to pairs."""
