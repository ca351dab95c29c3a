"""The live host: lifecycle nodes on rclpy."""
