<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds_udp.xml in place of ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, for which the middleware
     would add shared memory. As with that range, it looks for peers on loopback, without multicast. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>mr_sim_loopback</transport_id>
        <type>UDPv4</type>
        <maxInitialPeersRange>32</maxInitialPeersRange>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="mr_sim" is_default_profile="true">
      <rtps>
        <builtin>
          <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
          <initialPeersList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
        </builtin>
        <userTransports>
          <transport_id>mr_sim_loopback</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
