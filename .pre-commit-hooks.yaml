# Each hook looks at all the schemas, since a deleted or renamed file changes the result too.
# Set `schemas` in bqschema.toml, or give the folder in `args`.

- id: bqschema-check
  name: bqschema check
  description: Validate BigQuery schema files.
  entry: bqschema check
  language: python
  pass_filenames: false
  always_run: true

- id: bqschema-gen-proto
  name: bqschema gen-proto --check
  description: Fail if the .proto files do not match the schema files.
  entry: bqschema gen-proto --check
  language: python
  pass_filenames: false
  always_run: true
