# Two clouds that share settings.
common: &common
  user_domain_name: Default
  project_domain_id: default
clouds:
  staging:
    region_name: RegionOne
    identity_api_version: 3
    auth:
      <<: *common
      auth_url: http://staging.example.org:5000
      username: ops
      password: 0123  # not a number
      project_name: admin
  production:
    profile: example
    auth_type: v3applicationcredential
    cacert: ~/ca.pem
    auth:
      application_credential_id: c0ffee
    regions:
      - east
      - name: west
        values:
          load_balancer_endpoint_override: https://lb.west.example.org
  prompt:
    verify: false
    auth: {auth_url: "https://prompt.example.org/v3", username: ops, tenant_name: admin}
