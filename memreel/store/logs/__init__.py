"""Two logs, one contract: `protocol` states it, `embedded` and `kafka` keep it."""
