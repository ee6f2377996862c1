"""Slow, literal versions of the papers' rules. They share no code with the package."""
