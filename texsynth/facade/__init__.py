"""What a wall is like: its lattice, and its floors and bays."""
