"""Pure language helpers: no model, no state."""
