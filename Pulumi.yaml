name: pulumi-flagd
description: flagd, serving an example flag file
runtime: nodejs
# A file, not its folder: given a folder, Pulumi runs the package's library and deploys nothing.
main: examples/basic/index.ts
stackConfigDir: .local
