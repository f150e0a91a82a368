"""Every operation, declared once, and the one place that runs them."""
