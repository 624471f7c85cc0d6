name: flagd-go
description: flagd from Go
runtime: go
