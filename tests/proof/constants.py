"""Seeded values for a real shader's specialization constants."""
import random

from tests.proof import spirv
from tests.proof.gpu import Spec


def seeded_specs(data, seed):
    """Integers stay near their defaults, since most are array lengths, sizes or loop counts."""
    _, instructions = spirv.decode(data)
    types, rng, specs = spirv.declared_types(instructions), random.Random(seed), {}
    spec_ids = {operands[0]: operands[2] for name, _, _, operands in instructions
                if name == "Decorate" and operands[1] == spirv.enum("Decoration.SpecId")}
    for _, type_id, result, operands in instructions:
        if result not in spec_ids:
            continue
        type_ = types[type_id]
        if type_.kind == "bool":
            bits, size = rng.randrange(2), 4
        elif type_.kind == "int":
            default = operands[0]
            near = [default + 1, default + 2] if default < 4 else [default // 2, default * 2]
            bits, size = spirv.literal_bits(type_, rng.choice(near)), type_.width // 8
        else:
            bits, size = spirv.literal_bits(type_, rng.randint(1, 32) / 8), type_.width // 8
        specs[spec_ids[result]] = Spec(spec_ids[result], bits, size)
    return list(specs.values())
