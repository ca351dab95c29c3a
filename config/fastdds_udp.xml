<?xml version="1.0" encoding="UTF-8"?>
<!-- For guards and the watchdog. A process that is killed or suspended while it writes to shared memory keeps
     the receiver's lock, and all other writers then wait for seconds. UDP has no such lock. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>mr_sim_udp</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="mr_sim" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>mr_sim_udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
