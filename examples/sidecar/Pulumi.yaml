name: flagd-sidecar
description: One set of flags, read through a sidecar and in process
runtime: nodejs
main: index.ts
