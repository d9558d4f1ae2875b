"""The arm: kinematics, limits and the state machine of a run. No ROS."""
