"""Example controllers, and the thin rclpy node that runs one. They know nothing of mr_sim."""
