"""Long-term memory for LLM agents that can be replayed."""
