"""What behaviours of several folders use. Nothing here imports a behaviour."""
