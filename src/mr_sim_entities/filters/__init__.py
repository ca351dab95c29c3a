"""Image filters, which chain by topic."""
