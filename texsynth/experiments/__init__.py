"""The paper's table and figures, and scores on a user's own photographs."""
