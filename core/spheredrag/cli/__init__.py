"""The `spheredrag` command. Its modules import libraries late, so that `--help` is instant."""
