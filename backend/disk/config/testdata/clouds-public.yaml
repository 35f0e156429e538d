public-clouds:
  example:
    interface: admin
    auth:
      auth_url: https://keystone.example.org/v3
