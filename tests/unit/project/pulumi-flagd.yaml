flagSets: [{ name: empty, file: ../no-flags.json }]
environments: { a: {} }
