"""Where another photograph lies on this one, and how far to trust each place."""
