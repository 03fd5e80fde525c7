from workers.explain.asm.code import Code
from workers.explain.asm.diff import MAX_LINES, align, changed_pairs
from workers.model.explain import CodeSize


def code(*lines, name="f"):
    return Code(name, "", "\n".join(lines), CodeSize(instructions=len(lines)))


def differing(diff):
    return [row for row in diff.lines if row[0] != row[1]]


def test_a_new_branch_does_not_make_every_later_label_differ():
    old = code("add", ".L1:", "mul", "jne .L1", "ret")
    new = code("je .L1", "neg", ".L1:", "add", ".L2:", "mul", "jne .L2", "ret")

    assert differing(align(old, new)) == [(None, "je .L1"), (None, "neg"), (None, ".L1:")]


def test_a_jump_to_another_label_differs():
    old, new = (code(".L1:", "add", ".L2:", "mul", f"jne {label}") for label in (".L1", ".L2"))

    assert differing(align(old, new)) == [("jne .L1", "jne .L2")]


def test_functions_that_share_a_name_are_paired_by_their_code():
    count, pairs = changed_pairs([code("a"), code("b")], [code("c"), code("a")])

    assert (count, pairs) == (2, [(code("b"), code("c"))])


def test_a_long_function_is_shown_from_its_first_difference():
    lines = [f"add {number}" for number in range(3 * MAX_LINES)]

    diff = align(code(*lines, "ret"), code(*lines, "jmp"))

    assert diff.shortened
    assert differing(diff) == [("ret", "jmp")]
