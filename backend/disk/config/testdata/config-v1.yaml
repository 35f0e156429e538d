# Version 1 of the config file, with every key. Every later ovnsight must read this file as it is: never edit it.
version: 1
default_context: staging
theme: night
ascii: true
mouse: true
read_only: false

contexts:
  staging:
    nb: tcp:192.0.2.1:6641
    sb: tcp:192.0.2.1:6642
    cloud: staging
  production:
    nb: ["ssl:198.51.100.1:6641", "ssl:[2001:db8::2]:6641"]
    sb: ssl:198.51.100.1:6642, ssl:[2001:db8::2]:6642
    private_key: ~/pki/key.pem
    certificate: pki/cert.pem
    ca_cert: /etc/ovn/ca.pem
    server_name: ovn.example.org
    cloud: production
    region: west
    interface: internal
    jump: ops@bastion.example.org:2222,controller1
    ssh_config: /etc/ovnsight/ssh_config
    read_only: true
    badge: red
  service:
    from_config: ml2_conf.ini

themes:
  night:
    base: dark
    colors:
      good: "#00d787"
      bad: 9
