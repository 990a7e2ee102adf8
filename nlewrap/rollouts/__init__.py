"""Collecting experience, and arranging it by trajectory."""
