"""The processes behind `p2app ui`."""
