# yaml-language-server: $schema=../../../flags.schema.json
# Shared by every team.
conditions:
  staff: { attribute: email, endsWith: "@example.com" }
  in-staging: { attribute: environment, equals: staging }
