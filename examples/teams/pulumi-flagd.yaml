# yaml-language-server: $schema=../../project.schema.json
# Everything that decides what a flag answers. Paths are from this file.
flagSets:
  - { name: checkout, flagSetId: checkout, files: [flags/checkout, flags/segments.yaml] }
  - { name: growth, flagSetId: growth, files: [flags/growth, flags/segments.yaml] }
usedBy: [apps]
usedByIsComplete: true
environments:
  staging: { contextValues: { environment: staging } }
  production: { contextValues: { environment: production }, onBreakingChange: error }
