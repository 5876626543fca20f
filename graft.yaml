name: graft
state:
  files:
    description: Number of tracked files
    run: git ls-files | wc -l
  lines:
    description: Lines of Python in the product and in its tests
    run: |
      count() { git grep -Ihc '' -- "$@" | awk '{n += $1} END {print n + 0}'; }
      printf '{"product": %d, "tests": %d}' "$(count 'graft/*.py')" "$(count 'tests/*.py')"
