"""Which programs, paths and variables graft reads out of a command."""

import random

import pytest

from graft.config import Query
from graft.query.outside.named import Named
from tests.support import seeds


def named(script, **keys):
    given = {"TOOL": "lint --strict", "DIR": "/data", "HOME": "/home/ana"}
    return Named(Query("q", {}, run=script, **keys), [script], "/app", ".", given)


def programs(script, **keys):
    return {each.name for each in named(script, **keys).programs}


@pytest.mark.parametrize(
    "script",
    [
        "lint",
        "cat x | lint | wc -l",
        "true && ! lint || true",
        "A=1 B='a b' lint",
        "echo $(lint)",
        'echo "{\\"n\\": $(echo "$(lint)")}"',
        "echo `lint`",
        "echo $(( $(lint) + 1 ))",
        "diff <(lint) x",
        "(cd sub && lint)",
        "if test -f x; then lint; fi",
        "while read f; do lint $f; done < list",
        "case $x in a) lint;; esac",
        "f() { lint; }; f",
        "ls | xargs -n 1 -P4 lint",
        "find . -name '*.py' -exec grep -q x {} ';' -exec lint {} +",
        "timeout -s KILL 5 nice -n 3 env A=b lint",
        "exec lint",
        "sh -c 'lint x | wc -l'",
        "ls | xargs sh -c 'for f; do lint \"$f\"; done' sh",
        "bash -ec \"eval 'lint x'\"",
        "uv run lint check",
        "$(command -v lint)",
        "for tool in lint other; do $tool; done",
        "$TOOL",
        "${LINTER:-lint} x",
        'T=lint; "$T"',
        "l'in'\\t",
        "2>/dev/null \\\n  lint",
        "cat <<EOF\nit's $(lint)\nEOF",
        "cat <<'EOF'\nit's\nEOF\nlint",
        "# it's a comment\nlint",
    ],
)
def test_a_program(script):
    assert "lint" in programs(script)


@pytest.mark.parametrize(
    "script",
    [
        "echo lint",
        "grep -c lint x | sort | /usr/bin/uniq",
        "git ls-files lint | xargs grep lint",
        "echo 'a | lint' '$(lint)'",
        "true # lint",
        "cat <<'EOF'\n$(lint)\nlint\nEOF",
        "make lint > lint",
    ],
)
def test_no_program(script):
    assert programs(script) == set()


def test_a_program_below_a_directory_that_a_command_prints():
    assert programs('"$(git rev-parse --show-toplevel)/.venv/bin/lint"') == {"./.venv/bin/lint"}


def test_the_shell_and_the_querys_variables_name_programs():
    assert programs("print(1)", shell=("python3", "-S")) == {"python3"}
    assert programs("make", env=(("CC", "clang -O2"), ("CI", "true"))) == {"clang"}


@pytest.mark.parametrize(
    ("script", "search_path"),
    [
        ("PATH=/opt/bin lint", "/opt/bin"),
        ("export PATH=$DIR/bin:~/bin; lint", "/data/bin:/home/ana/bin"),
        ("PATH=/bin; . .venv/bin/activate; lint", ".venv/bin:/bin"),
        ("PATH=/bin; PATH=/opt true; lint", "/bin"),
    ],
)
def test_where_a_program_is_looked_for(script, search_path):
    assert [each.search_path for each in named(script).programs] == [search_path]


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("cat ./out/../a.json", "a.json"),
        ("jq . <'a b.json'", "a b.json"),
        ('sh "$GRAFT_ROOT/m.sh"', "/app/m.sh"),
        ("cat ${GRAFT_ROOT}/../x", "/x"),
        ("cat ~/x", "/home/ana/x"),
        ("lint --config=$DIR/c.toml", "/data/c.toml"),
        ("lint -c/etc/c.toml", "/etc/c.toml"),
        ("lint @arguments", "arguments"),
        ("CONFIG=/etc/c lint", "/etc/c"),
        ("F=a.json; cat $F", "a.json"),
        ("cd build && cat a.json", "build/a.json"),
        ('cd "$GRAFT_ROOT"; cat a.json', "/app/a.json"),
        ("cat $PWD/a.json", "a.json"),
        ('cat "$(git rev-parse --show-toplevel)/a.json"', "a.json"),
        ("""python -c "print(open('a.json').read())" """, "a.json"),
        (". /etc/limits", "/etc/limits"),
        ("for f in a b; do cat $f; done", "b"),
        ("cat out/$GRAFT_QUERY.json", "out/q.json"),
        ('cat "$GRAFT_ROOT/out/$GRAFT_COMMIT.json"', "/app/out/*.json"),
        ("cat out/r-$(uname).json", "out/r-*.json"),
        ("grep -c x a", "a"),
        ("grep -cf a b", "a"),
        ("grep -e x a", "a"),
        ("grep --exclude-from a -r x", "a"),
    ],
)
def test_a_path(script, path):
    assert path in {each.text for each in named(script).paths}


def test_what_is_only_written_to_is_no_path():
    assert not named("true >a 2>>b &>c >|d").paths


def test_what_grep_searches_for_is_no_path_and_no_ref():
    found = named("git grep -n main v1 | grep -v build/")
    assert found.git_commands == [["grep", "-n", "v1"]]
    assert not {"main", "build"} & {each.text for each in found.paths}


def test_a_variable_of_the_querys_jq():
    assert "N" in named("true", jq="$ENV.N").variables


def test_only_a_wildcard_outside_quotes_is_a_glob():
    assert {it.text for it in named("cat 'a*' b* \"c\"?").paths if it.is_glob} == {"b*", "c?"}


@pytest.mark.parametrize(
    "script",
    [
        "echo $N",
        'echo "${N}x"',
        "echo ${N:-3}",
        "echo ${M:-$N}",
        "echo ${#N} ${N%.py}",
        "echo $((N + 1))",
        "printenv N",
        "sh -c 'echo $N'",
        "cat <<EOF\n$N\nEOF",
        "python -c 'import os; print(os.environ[\"N\"])'",
        'python -c "import os; print(os.environ.get(\\"N\\"))"',
        "python -c 'import os; print(os.getenv(\"N\"))'",
        "node -p process.env.N",
        "jq -n '$ENV.N'",
        "awk 'BEGIN {print ENVIRON[\"N\"]}'",
        "perl -e 'print $ENV{N}'",
    ],
)
def test_a_variable(script):
    assert "N" in named(script).variables


def test_no_variable():
    script = "echo '$N' \\$N $HOME $PWD $TMPDIR $PATH $GRAFT_COMMIT $GRAFT_ROOT $1 $@ $? $OWN"
    assert named(script, env=(("OWN", "1"),)).variables == {}


@pytest.mark.parametrize("seed", seeds(3))
def test_any_text_is_read_to_its_end(seed):
    chance = random.Random(seed)
    pieces = [*"$(){}'\"`\\<>|&;#=~* \n", "$(", "${", "$((", "<<", "sh -c ", "eval ", "X", "cd "]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randrange(25)))
        assert "lint" in programs(f"lint\n{text}")


def test_a_script_that_evaluates_itself():
    assert "lint" in programs('lint; X=\'eval "$X"\'; eval "$X"')
