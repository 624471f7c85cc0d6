// The Kubernetes provider's own main embeds files that its Go module lacks, so this one stands in.
package main

import (
	"bytes"
	_ "embed"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// Copied here from the provider's module at build time.
//
//go:embed schema.json
var schema []byte

const version = "4.25.0"

func main() {
	// As in the official build. Without a version, Pulumi cannot resolve another package's references to these types.
	versioned := bytes.Replace(schema, []byte("{"), []byte(`{"version":"`+version+`",`), 1)
	provider.Serve("kubernetes", version, versioned, nil)
}
