# pre-commit installs graft, and puts that environment first on the PATH of the queries too.
- id: graft-check
  name: graft state check
  description: Hold what is staged to the limits in graft.yaml.
  entry: graft state check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

# This one runs the graft on your PATH, so that queries see your own Python and its tools.
- id: graft-check-system
  name: graft state check
  description: Hold what is staged to the limits in graft.yaml, with the installed graft.
  entry: graft state check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
