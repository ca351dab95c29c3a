rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 0
  duration:
    nanoseconds: 2000000000
  message_count: 43
  topics_with_message_count:
  - topic_metadata:
      name: /mr/poses
      type: tf2_msgs/msg/TFMessage
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 21
  - topic_metadata:
      name: /mr/interactions
      type: diagnostic_msgs/msg/DiagnosticArray
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 2
  - topic_metadata:
      name: /tf
      type: tf2_msgs/msg/TFMessage
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 10
  - topic_metadata:
      name: /scan
      type: sensor_msgs/msg/LaserScan
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 10
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - run_0.mcap
  files:
  - path: run_0.mcap
    starting_time:
      nanoseconds_since_epoch: 0
    duration:
      nanoseconds: 2000000000
    message_count: 43
  custom_data: null
  ros_distro: jazzy
