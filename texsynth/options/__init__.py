"""The one schema for the options of tasks and experiments, in commands and in configs."""
