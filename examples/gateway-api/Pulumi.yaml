name: flagd-gateway-api
description: flagd behind a Gateway API HTTPRoute
runtime: nodejs
main: index.ts
