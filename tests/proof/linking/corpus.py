"""The pipelines of a folder of real modules: those whose names differ only in their stage."""
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.proof.linking.bundles import Stage
from tests.proof.linking.drawing import cover_target, reflect_all

_STAGE_WORD = re.compile(
    r"(?<=[._-])(vert(ex)?|frag(ment)?|geom|tesc|tese|mesh|task|[vfp]s)(?=[._-])")


def pipelines(modules):
    """Returns {name: [Stage]} of the groups that have a fragment stage and one to start with."""
    groups = defaultdict(list)
    for path in modules:
        name, found = _STAGE_WORD.subn("*", path.name)
        if found:
            groups[path.parent / name].append(path)
    paths = [path for group in groups.values() if len(group) > 1 for path in group]
    with tempfile.TemporaryDirectory(prefix="shaderd-") as folder:
        reflections = reflect_all([path.read_bytes() for path in paths], Path(folder) / "all")
    kinds = {path: [entry["stage"] for entry in each["entry_points"]]
             for path, each in zip(paths, reflections)}
    found = {}
    for name, group in groups.items():
        stages = [stage for path in group for stage in kinds.get(path, [])]
        if (len(stages) == len(set(stages)) == len(group) and "fragment" in stages
                and ("vertex" in stages) != ("mesh" in stages)
                and ("tess-control" in stages) == ("tess-evaluation" in stages)):
            found[name] = [Stage(path.read_bytes()) for path in group]
    return found


def in_view(stages):
    """The same pipeline, with triangles that cover the target if it has only two stages."""
    return [Stage(cover_target(each.code)) if len(stages) == 2 else each for each in stages]
