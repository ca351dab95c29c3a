"""The shipped behaviours, one file each. Private: scenes name them by type."""
