# One stack, one namespace and one flagd for each tenant. Paths start at this file.
- name: acme
  flags: flags/acme.yaml
  replicas: 2
  host: flags.acme.example.com
- name: globex
  flags: flags/globex.yaml
