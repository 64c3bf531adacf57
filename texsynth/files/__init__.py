"""Pictures, masks and configs to and from disk, with their metadata."""

import os

FilePath = str | os.PathLike[str]
