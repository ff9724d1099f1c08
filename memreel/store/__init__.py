"""`Memory` and `AsyncMemory`: the verbs and their arguments, on a store or through a server."""
