"""Physics in, runs out."""
