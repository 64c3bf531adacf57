"""Jobs from commands and configs: their settings, their plan, and the ways to run them."""
