name: flagd-production
description: flagd with autoscaling, a disruption budget, a network policy, monitoring and an authenticated source
runtime: nodejs
main: index.ts
