"""The frame tree, and what AprilTags say of the scene."""
