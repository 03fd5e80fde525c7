import pytest

from workers.explain.costmodel.assembly import count, functions


@pytest.mark.parametrize(
    ("architecture", "code"),
    [
        (
            "aarch64",
            "-mov w8, #9363; -movk w8, #37449, lsl #16; -dup v1.4s, w8; mul v0.4s, v0.4s, v1.4s; -ret",
        ),
        ("aarch64", "-adrp x8, .LCPI_0; -ldr q1, [x8, :lo12:.LCPI_0]; tbl v0.16b, { v0.16b }, v1.16b"),
        ("aarch64", "dup v1.4s, w0; mov w8, w1; ldr q2, [sp, #16]; mov v0.s[1], wzr"),
        ("aarch64", "-mov w8, #1; add w8, w8, w0; fmov s0, w8"),
        ("aarch64", "-movi v1.2d, #0; mov v1.s[0], w0; bic v1.4s, #1"),
        ("aarch64", "-ptrue p0.s; -mov z1.s, #7; mov z0.s, p0/m, #3; bl fmodf; mov z2.d, z1.d"),
        ("x86_64", "-vpbroadcastd .LCPI_0(%rip), %xmm1; vpmulld %xmm1, %xmm0, %xmm0; -vzeroupper; -retq"),
        (
            "x86_64",
            "-vpxor %xmm1, %xmm1, %xmm1; vpxor %xmm0, %xmm1, %xmm0; xorl %esi, %edi; -xorl %eax, %eax",
        ),
        ("x86_64", "-movb $5, %al; -kmovd %eax, %k1; vmovdqa32 %xmm0, %xmm1 {%k1}; movl %edi, %eax"),
        ("x86_64", "-movl $7, %eax; mull %edi; movl %eax, %ecx; movl $0, -4(%rsp); xorl $1, %edi"),
    ],
)
def test_only_the_return_and_what_constants_alone_make_are_left_out(architecture, code):
    """A leading minus marks what must not count."""
    lines = code.split("; ")
    size, listing = count([line.removeprefix("-") for line in lines], architecture)
    assert ["  ; " in line for line in listing.splitlines()] == [line[0] == "-" for line in lines]
    assert size == sum(line[0] != "-" for line in lines)


def test_a_function_reads_the_same_anywhere_in_a_module():
    text = ".LCPI7_0:\n\t.word 1\nf7: // @f7\n\tadrp\tx8, .LCPI7_0 // x\n.LBB7_1:\n\tret\n.Lfunc_end7:"
    assert list(functions(text)) == [(7, ["adrp x8, .LCPI_0", ".LBB_1:", "ret"])]
