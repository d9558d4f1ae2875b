<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default discovery, but as prompt as in fastdds_localhost.xml, and over UDP alone. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- Holds a burst of 1,000 obstacle messages, where net.core.rmem_max allows as much. Also
           that of discovery, whose dropped part would come only 1 s later. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="network" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>udp</transport_id>
      </userTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>100000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
