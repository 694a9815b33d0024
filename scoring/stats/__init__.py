"""Agreement, consensus and comparison, from tables of answers. No Django."""
