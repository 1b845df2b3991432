"""Many edits in one run."""
