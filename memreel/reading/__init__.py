"""Reading what was said: its statements, what each is, and whether one ends another."""
