"""The section that times what a new process pays for a shader through libshaderd."""
from tests.bench.suite.bench import MESA, SPIRV_OPT, by_size, column, paired, per_file
from tests.support import program

ROUNDS = 7
COMPILED = 0


def _distinct(modules):
    """A second file with the same bytes would be a hit."""
    return list({path.read_bytes(): path for path in reversed(modules)}.values())[::-1]


def _process(daemon, modules, *flags, compiled):
    timed = per_file(program("bench/first"), *flags, *modules, env=daemon.env)
    assert all((origin == COMPILED) == compiled for _, origin in timed.values())
    return {path: ns for path, (ns, _) in timed.items()}


def _best(rounds):
    return {path: min(each[path] for each in rounds) for path in rounds[0]}


def _cold(bench, modules, *flags):
    rounds = []
    for _ in range(ROUNDS):
        with bench.daemon() as daemon:
            rounds.append(_process(daemon, modules, *flags, compiled=True))
            assert daemon.stats()["compiles"] == len(modules)
    return _best(rounds)


def _over_the_socket(bench, modules):
    cold, warm = [], []
    for _ in range(ROUNDS):
        with bench.daemon() as daemon:
            cold.append(_process(daemon, modules, "--unmapped", compiled=True))
            warm.append(_process(daemon, modules, "--unmapped", compiled=False))
    return _best(cold), _best(warm)


def _first_hits(bench, modules):
    """Returns the times with a process for each module, and with one for them all."""
    with bench.daemon() as daemon:
        _process(daemon, modules, "--unmapped", compiled=True)
        alone = {path: min(_process(daemon, [path], compiled=False)[path] for _ in range(3))
                 for path in modules[::-(-len(modules) // 40)]}
        return alone, _best([_process(daemon, modules, compiled=False) for _ in range(ROUNDS)])


def first(bench):
    """A first request from a new process, through libshaderd, with its result read"""
    modules = _distinct(bench.modules)
    ir, optimized = _cold(bench, modules), _cold(bench, modules, "-O", "--emit", "spirv")
    for name, group in by_size(modules):
        small = name == "small"
        yield paired(f"SPIR-V to IR, {name}", group, ir, MESA, column(bench.mesa),
                     goal=5 if small else 10, chart=f"Translate a new {name} shader, against Mesa")
        yield paired(f"-O, {name}", group, optimized, SPIRV_OPT, column(bench.spirv_opt),
                     goal=80 if small else 120,
                     chart=f"Optimize a new {name} shader, against spirv-opt")
        if small:
            cold, warm = _over_the_socket(bench, group)
            yield paired("IR from the daemon, small", group, cold, "a hit over the socket", warm,
                         goal=1.5, cost=True)
        alone, together = _first_hits(bench, group)
        yield paired(f"A hit that is the process's only request, {name}", group, alone, "", {})
        yield paired(f"The process's first hit on each entry, {name}", group, together, MESA,
                     column(bench.mesa))
