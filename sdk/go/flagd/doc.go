// Deploy flagd, the OpenFeature feature-flag daemon, on Kubernetes from a Pulumi program
package flagd
