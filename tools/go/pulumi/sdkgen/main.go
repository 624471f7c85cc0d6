// Command sdkgen writes a package's five SDKs with Pulumi's own generators. Unlike `pulumi package gen-sdk`, it needs
// no language host and no plugin, so its output depends on go.mod alone.
//
// Usage: sdkgen SCHEMA FOLDER
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/blang/semver"
	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	"github.com/pulumi/pulumi-java/pkg/codegen/java"
	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// The toolchain copies this file from the Kubernetes provider's module before it builds.
//
//go:embed schema.json
var kubernetesSchema []byte

const tool = "npm run generate"

type files = map[string][]byte

var generators = map[string]func(*schema.Package, schema.ReferenceLoader) (files, error){
	"nodejs": func(pkg *schema.Package, loader schema.ReferenceLoader) (files, error) {
		return nodejs.GeneratePackage(tool, pkg, nil, nil, false, loader)
	},
	"python": func(pkg *schema.Package, loader schema.ReferenceLoader) (files, error) {
		return python.GeneratePackage(tool, pkg, nil, loader)
	},
	"go": func(pkg *schema.Package, _ schema.ReferenceLoader) (files, error) {
		return golang.GeneratePackage(tool, pkg, nil)
	},
	"java": func(pkg *schema.Package, _ schema.ReferenceLoader) (files, error) {
		return java.GeneratePackage(tool, pkg, nil, nil, true, false)
	},
	"dotnet": func(pkg *schema.Package, _ schema.ReferenceLoader) (files, error) {
		return dotnet.GeneratePackage(tool, pkg, nil, nil)
	},
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: sdkgen SCHEMA FOLDER")
		os.Exit(2)
	}
	http.DefaultClient.Transport = emptyAnswers{}
	loader := schema.NewCachedLoader(kubernetesLoader{})
	for language := range generators {
		if err := generate(language, os.Args[1], filepath.Join(os.Args[2], language), loader); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", language, err)
			os.Exit(1)
		}
	}
}

// generate binds the schema anew, because a generator changes the package that it is given.
func generate(language, schemaFile, folder string, loader schema.ReferenceLoader) error {
	text, err := os.ReadFile(schemaFile)
	if err != nil {
		return err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return err
	}
	pkg, diagnostics, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
	if err != nil {
		return err
	}
	if len(diagnostics) > 0 {
		return diagnostics
	}
	generated, err := generators[language](pkg, loader)
	if err != nil {
		return err
	}
	for name, content := range generated {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// kubernetesLoader resolves the schema's references to Kubernetes' types.
type kubernetesLoader struct{}

func (kubernetesLoader) LoadPackage(name string, version *semver.Version) (*schema.Package, error) {
	if name != "kubernetes" || version == nil {
		return nil, fmt.Errorf("the schema refers to %s, but only a version of kubernetes can be loaded", name)
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(kubernetesSchema, &spec); err != nil {
		return nil, err
	}
	spec.Version = version.String()
	return schema.ImportSpec(spec, nil, schema.ValidationOptions{AllowDanglingReferences: true})
}

func (l kubernetesLoader) LoadPackageV2(_ context.Context, d *schema.PackageDescriptor) (*schema.Package, error) {
	return l.LoadPackage(d.Name, d.Version)
}

func (l kubernetesLoader) LoadPackageReference(name string, version *semver.Version) (schema.PackageReference, error) {
	pkg, err := l.LoadPackage(name, version)
	if err != nil {
		return nil, err
	}
	return pkg.Reference(), nil
}

func (l kubernetesLoader) LoadPackageReferenceV2(
	_ context.Context, d *schema.PackageDescriptor,
) (schema.PackageReference, error) {
	return l.LoadPackageReference(d.Name, d.Version)
}

// emptyAnswers keeps the .NET generator from downloading Pulumi's logo, which is not this package's to ship.
type emptyAnswers struct{}

func (emptyAnswers) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}
