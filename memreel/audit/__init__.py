"""Questions about the past. All of them are answered from the log, by the one fold."""
