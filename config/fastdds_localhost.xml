<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml without UDP, for ROS_LOCALHOST_ONLY=1 on Humble. There the middleware adds UDP on
     loopback to a profile's transports, so a profile's own UDP would still reach the network. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>mr_sim_shared_memory</transport_id>
        <type>SHM</type>
        <maxMessageSize>8388608</maxMessageSize>
        <segment_size>33554432</segment_size>
        <port_queue_capacity>4096</port_queue_capacity>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="mr_sim" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>mr_sim_shared_memory</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
