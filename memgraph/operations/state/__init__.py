"""The parts of the record and reconcile workflow that meet a git repository or the terminal."""
