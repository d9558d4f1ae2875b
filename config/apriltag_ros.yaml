# apriltag_ros' parameters. The launch adds the family, ids and sizes from the tag file.
/**:
  ros__parameters:
    max_hamming: 0
    pose_estimation_method: pnp  # z comes out of the tag, which tags.yaml assumes
    image_transport: raw
    qos_profile: sensor_data  # connects to best-effort cameras too
    detector:
      decimate: 1.0  # the cubes' tags are only a few dozen pixels wide
