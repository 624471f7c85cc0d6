# The arguments of index.ts, for `pulumi-flagd render`.
name: feature-flags
replicas: 2
flagSets:
  - name: default
    file: flags.json
