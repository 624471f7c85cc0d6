name: flagd-staged-rollout
description: One flag, rolled out in stages across three environments, with its tests
runtime: nodejs
main: index.ts
