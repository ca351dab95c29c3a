"""The shipped behaviours, a file or a folder each. Private: scenes name them by type."""
