"""Will an open pair be approved, and when?"""
