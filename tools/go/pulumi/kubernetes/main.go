// The Kubernetes provider's own main embeds files that its Go module lacks, so this one stands in.
package main

import (
	_ "embed"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// Copied here from the provider's module at build time.
//
//go:embed schema.json
var schema []byte

func main() {
	provider.Serve("kubernetes", "4.25.0", schema, nil)
}
