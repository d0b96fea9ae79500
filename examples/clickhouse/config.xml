<?xml version="1.0"?>
<!-- A server for trying things out: on loopback, without a password, in the current folder. -->
<yandex>
    <listen_host>127.0.0.1</listen_host>
    <tcp_port>9000</tcp_port>
    <path>./data/</path>
    <mark_cache_size>100000000</mark_cache_size>
    <logger><console>1</console><level>warning</level></logger>
    <users_config>config.xml</users_config>
    <users><default>
        <password/><networks><ip>127.0.0.1</ip></networks>
        <profile>default</profile><quota>default</quota>
    </default></users>
    <profiles><default/></profiles>
    <quotas><default/></quotas>
    <remote_servers><profiles>
        <shard><replica><host>127.0.0.1</host><port>9000</port></replica></shard>
        <!-- Add a shard for each other server. -->
    </profiles></remote_servers>
</yandex>
