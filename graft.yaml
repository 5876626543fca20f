name: graft
state:
  lines:
    description: Lines of Python in the product and in its tests
    unit: lines
    files: ["*.py"]
    count: lines
    by: directory
  product:
    description: Lines of the product, by feature
    unit: lines
    files: ["/graft/**/*.py"]
    count: lines
    by: directory:2
  tests:
    description: Test functions, by feature
    unit: tests
    files: ["test_*.py"]
    match: '^\s*def test_'
    by: directory:2
  suppressions:
    description: Lines of the product that silence mypy or ruff
    unit: lines
    files: ["/graft/**/*.py"]
    match: {mypy: '# type: ignore', ruff: '# noqa'}
  files:
    description: Number of files
    unit: files
    count: files
    by: extension
  dependencies:
    description: Packages that graft needs at run time
    unit: packages
    run: sed -n '/^dependencies/,/]$/p' pyproject.toml | grep -o '"[^"]*"' | wc -l
    cache: {inputs: [/pyproject.toml]}
checks:
  no-new-suppressions:
    description: Fix what mypy and ruff find.
    query: suppressions
    max_increase: 0
  few-dependencies:
    description: Each one is more work for packagers.
    query: dependencies
    max: 10
