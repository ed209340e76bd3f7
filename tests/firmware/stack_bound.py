"""usage: stack_bound.py OBJDUMP IMAGE [PATTERN=LIMIT...]

Bounds the stack of each edgefm_* function in a Thumb or RISC-V image that was linked with
--emit-relocs: the largest sum of frames along any chain of calls. Prints the largest bound for each
PATTERN, and fails if it exceeds LIMIT. A function belongs to the first pattern that it matches.
"""

import bisect
import functools
import re
import subprocess
import sys
from dataclasses import dataclass, field

INSTRUCTION = re.compile(r"\s*[0-9a-f]+:\t(.*)")
IGNORED_FUNCTION = re.compile(r"board_|^__riscv_(save|restore)_")
SP_WRITE = re.compile(r"(add|sub|mov|mv|and|bic)\S*\s+sp,")
REGISTER_JUMP = re.compile(r"blx\s+\w+$|bx\w*\s+(?!lr)|jalr\s+\w+$|jr\s+\w+$")
DIRECT_JUMP = re.compile(r"(b|j|cb|call|tail)\S*\s.*?\b([0-9a-f]+) <")
ADDRESS_RELOCATION = re.compile(r"\s+[0-9a-f]+: R_\w+(ABS32|ABS_NC|HI20|_32)\s+(\S+)")
CALL_RELOCATION = re.compile(r"\s+[0-9a-f]+: R_\w+(CALL|JUMP|JAL)\w*\s+[^.\s]")
# A jump through a register is a switch or a return in the compiler's library, and the caller's
# callback in the others.
CALLS_NO_KERNEL = re.compile(r"^__|read_storage|Patch|edgefm_patch")
RANKING_LEVEL = 3


@dataclass
class Function:
    name: str
    frame_size: int = 0
    jump_targets: set[int] = field(default_factory=set)
    referenced_names: set[str] = field(default_factory=set)
    has_indirect_call: bool = False


def get_level(name: str) -> int:
    """A kernel calls through a pointer only those kernels that have a lower level."""
    if "7predictE" in name:
        return 0
    if "6Output" not in name:
        return RANKING_LEVEL
    return 2 if "score_row_fast" in name else 1


def count_register_bytes(register_list: str) -> int:
    total = 0
    for item in register_list.split(", "):
        ends = [int(number) for number in re.findall(r"\d+", item)] or [0]
        total += (ends[-1] - ends[0] + 1) * (8 if item.startswith("d") else 4)
    return total


def count_pushed_bytes(instruction: str, literals: dict[str, int]) -> int:
    """`literals` holds the last constant that each register was loaded with."""
    if match := re.match(r"(?:v?push\S*\s+|stmdb\S*\s+sp!, )\{(.*)\}", instruction):
        return count_register_bytes(match[1])
    # With -msave-restore, a library routine pushes ra and up to N more registers for its caller.
    if match := re.search(r"<__riscv_save_(\d+)>", instruction):
        return (int(match[1]) // 4 + 1) * 16
    decrement = r"sub\S*\s+sp, (?:sp, )?#(\d+)|str.*\[sp, #-(\d+)\]!|addi?\s+sp,sp,-(\d+)"
    if match := re.match(decrement, instruction):
        return int(match[1] or match[2] or match[3])
    if match := re.match(r"add\s+sp, (r\d+)$", instruction):
        return max(0, -literals.get(match[1], 0))
    if SP_WRITE.match(instruction) and not re.match(r"add\S*\s+sp, ?(sp, ?)?#?\d", instruction):
        raise ValueError(f"cannot bound the stack effect of `{instruction}`")
    return 0


def read_functions(objdump: str, image: str) -> dict[int, Function]:
    listing = subprocess.check_output([objdump, "-dr", "--no-show-raw-insn", image], text=True)
    words = dict(re.findall(r"^\s*([0-9a-f]+):\s+\.word\s+0x(\w+)", listing, re.MULTILINE))
    functions: dict[int, Function] = {}
    function = Function("")
    literals: dict[str, int] = {}
    jump_target = 0
    for line in listing.splitlines():
        if match := re.match(r"([0-9a-f]+) <([^.].*)>:", line):
            function = functions[int(match[1], 16)] = Function(match[2])
        elif match := ADDRESS_RELOCATION.match(line):
            function.referenced_names.add(match[2])
        elif CALL_RELOCATION.match(line) and not IGNORED_FUNCTION.search(function.name):
            function.jump_targets.add(jump_target)
        elif (match := INSTRUCTION.match(line)) and not IGNORED_FUNCTION.search(function.name):
            instruction = match[1].strip()
            if match := re.match(r"ldr\s+(r\d+), \[pc.*\(([0-9a-f]+) <", instruction):
                literals[match[1]] = (int(words.get(match[2], "0"), 16) ^ 2**31) - 2**31
            elif match := re.match(r"movs\s+(r\d+), #", instruction):
                literals[match[1]] = 0
            function.frame_size += count_pushed_bytes(instruction, literals)
            if match := DIRECT_JUMP.match(instruction):
                jump_target = int(match[2], 16)
                # Only in assembly can a jump without a relocation leave its function.
                if function.name.startswith("__"):
                    function.jump_targets.add(jump_target)
            elif REGISTER_JUMP.match(instruction) and not CALLS_NO_KERNEL.search(function.name):
                function.has_indirect_call = True
    return functions


def compute_bounds(functions: dict[int, Function]) -> dict[str, int]:
    starts = sorted(functions)
    callees = {
        start: {starts[bisect.bisect(starts, target) - 1] for target in function.jump_targets}
        - {start}
        for start, function in functions.items()
    }
    referenced_names = {name for f in functions.values() for name in f.referenced_names}
    kernels = {
        start: get_level(function.name)
        for start, function in functions.items()
        if function.name.startswith("_Z") and function.name in referenced_names
        if function.frame_size or function.jump_targets
    }
    if set(kernels.values()) != set(range(RANKING_LEVEL + 1)):
        raise ValueError("get_level does not recognize the kernels' names")
    chain: list[tuple[int, int]] = []

    @functools.cache
    def compute_bound(start: int, level: int) -> int:
        function = functions[start]
        if (start, level) in chain:
            if function.name.startswith("__"):  # assembly routines jump into each other
                return 0
            raise ValueError(f"{function.name} is recursive")
        calls = [(callee, level) for callee in callees[start]]
        if function.has_indirect_call:
            calls += [kernel for kernel in kernels.items() if kernel[1] < level]
        chain.append((start, level))
        deepest = max((compute_bound(*call) for call in calls), default=0)
        chain.pop()
        return function.frame_size + deepest

    def can_rank(start: int) -> bool:
        reached = [start]
        for caller in reached:
            reached += callees[caller].difference(reached)
        return any("get_ranking_kernels" in functions[callee].name for callee in reached)

    return {
        function.name: compute_bound(start, RANKING_LEVEL + can_rank(start))
        for start, function in functions.items()
        if function.name.startswith("edgefm_")
    }


def main() -> int:
    objdump, image, *limits = sys.argv[1:]
    bounds = compute_bounds(read_functions(objdump, image))
    exceeds_limit = False
    for pattern, limit in (argument.split("=") for argument in limits):
        group = {name: bounds.pop(name) for name in list(bounds) if re.search(pattern, name)}
        deepest = max(group, key=group.__getitem__)
        print(f"{pattern}: at most {group[deepest]} bytes, in {deepest}; the limit is {limit}")
        exceeds_limit |= group[deepest] > int(limit)
    return int(exceeds_limit)


if __name__ == "__main__":
    sys.exit(main())
