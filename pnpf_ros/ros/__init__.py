"""Thin rclpy shells: callbacks store, one timer steps."""
