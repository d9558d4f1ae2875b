# apriltag_ros' parameters for the tags of tags.yaml.
/**:
  ros__parameters:
    family: 36h11
    # The edge of the black square, in metres. Measure your print: distances scale with it.
    size: 0.025
    max_hamming: 0
    pose_estimation_method: pnp  # z comes out of the tag, which tags.yaml assumes
    image_transport: raw
    qos_profile: sensor_data  # connects to best-effort cameras too
    detector:
      decimate: 1.0  # the cubes' tags are only a few dozen pixels wide
    tag:
      ids: [0, 1, 2, 3]
      frames: ["tag36h11:0", "tag36h11:1", "tag36h11:2", "tag36h11:3"]
      sizes: [0.1, 0.025, 0.025, 0.025]
