name: flagd-ingress
description: flagd behind an Ingress
runtime: nodejs
main: index.ts
