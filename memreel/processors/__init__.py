"""Decisions: state in, events out. Only here are models asked what to remember."""
