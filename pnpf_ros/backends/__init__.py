"""What speaks to a robot, free of ROS."""
