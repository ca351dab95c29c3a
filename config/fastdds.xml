<?xml version="1.0" encoding="UTF-8"?>
<!-- Carries images and clouds between processes. Fast DDS's default shared-memory segment is
     512 kB, so that most large best-effort messages are lost. UDP stays, for other machines. -->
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
      <transport_descriptor>
        <transport_id>mr_sim_udp</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="mr_sim" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>mr_sim_shared_memory</transport_id>
          <transport_id>mr_sim_udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
