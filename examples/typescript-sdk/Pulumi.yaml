name: flagd-typescript-sdk
description: flagd from TypeScript, through the generated SDK and the plugin
runtime: nodejs
main: index.ts
