<?xml version="1.0" encoding="UTF-8"?>
<!-- ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, but without shared memory: see docs/safety.md. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <!-- Holds a burst of 1,000 obstacle messages, where net.core.rmem_max allows as much. Also
           that of discovery, whose dropped part would come only 1 s later. -->
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="localhost" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>loopback</transport_id>
      </userTransports>
      <builtin>
        <!-- A node answers a newcomer once, often before that one listens. The newcomer then
             waits for the node's next announcement, which by default comes every 3 s. -->
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>100000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
        <!-- With a unicast locator given, none is made for multicast. -->
        <metatrafficUnicastLocatorList>
          <locator>
            <udpv4/>
          </locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator>
            <udpv4>
              <address>127.0.0.1</address>
            </udpv4>
          </locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
</profiles>
