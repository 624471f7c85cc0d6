# Pulumi runs `npm install`, whose `prepare` script compiles the package, and then loads package.json's `main`.
runtime: nodejs
