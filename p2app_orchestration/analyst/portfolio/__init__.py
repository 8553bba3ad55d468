"""`p2app portfolio`: the approvals to expect from a set of pairs."""
