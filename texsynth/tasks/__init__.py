"""Super-resolution, hole filling and texture synthesis."""
