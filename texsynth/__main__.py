"""`python -m texsynth` is the `texsynth` command."""

from texsynth.cli import main

if __name__ == "__main__":
    main()
