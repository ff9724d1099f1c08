"""What keeps a store running. `node` wires the parts together."""
