"""32 callers of all kinds at once."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.world import ANSWERS, SEEDS


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_callers_all_succeed(world, seed):
    def call(number):
        name, at = random.Random(f"{seed} {number}").choice(["sum", "keyed"]), number // 8
        match number % 8:
            case 0:
                assert world.data(name) == ANSWERS[-1]
            case 1:
                assert world.data(name, "--commit", world.commits[at], "--refresh") == ANSWERS[at]
            case 2:
                assert world.sweep(name, "-j", 2) == ANSWERS
            case 3:
                world.graft("state", "invalidate", name)
            case 4:
                world.graft("state", "prune", "--max-size", 1)
            case 5:
                world.graft("state", "pull")
            case 6:
                world.graft("workflow", "update", "build", "--set", f"key{at}=kept")
            case 7:
                world.graft("worktree", "add", f"change{at}")
                world.graft("worktree", "remove", f"change{at}")

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(call, random.Random(seed).sample(range(32), 32)))

    assert world.context() == {f"key{at}": "kept" for at in range(4)}
    world.git("branch", "-d", *(f"change{at}" for at in range(4)))
    assert world.sweep("sum") == ANSWERS
    world.assert_unharmed()
