"""Records of what happened, and the views that say what is true now."""
