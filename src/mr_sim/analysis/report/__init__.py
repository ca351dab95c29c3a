"""One HTML file that needs no network and runs no script."""
