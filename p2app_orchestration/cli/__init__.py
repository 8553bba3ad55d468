"""The p2app command."""
