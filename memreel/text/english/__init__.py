"""All that knows English: its words, its dates, and the rules that read its statements."""
