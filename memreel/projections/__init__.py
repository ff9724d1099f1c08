"""Folds: events in, state out, with no model, clock, setting or random number."""
