"""`python -m recall`, which is how `recall setup` has an agent start the hook."""

import sys

from recall.cli.process import answer_hook, prepare


def _is_agent(name: str) -> bool:
    from recall.agents.registry import AGENTS

    return name in AGENTS


match sys.argv[1:]:
    # Loading click and the commands' options would take a fifth of the hook's time.
    case [*store, "hook", "--agent", agent] if _is_agent(agent) and (
        not store or (len(store) == 2 and store[0] == "--db")
    ):
        prepare()
        answer_hook(store[1] if store else None, agent, budget=None)
    case _:
        from recall.cli.main import main

        main()
