"""The `Memory` facade, the logs under it, the worker beside it, search and audit."""
