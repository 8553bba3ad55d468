"""The 2019 challenge's question: this pair was resolved, but which way?"""
