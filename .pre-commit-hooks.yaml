- id: recall-check
  name: recall check
  description: Fail if the code has made a statement in AGENTS.md, CLAUDE.md or other memory false.
  entry: recall check --no-global
  language: python
  # A commit that only deletes a file can make a note false, and has no file to pass.
  always_run: true
  pass_filenames: false
