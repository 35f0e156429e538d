clouds:
  production:
    auth:
      application_credential_secret: hunter2
