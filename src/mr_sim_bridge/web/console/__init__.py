"""The console: a page that shows a world and edits it, on viser."""
