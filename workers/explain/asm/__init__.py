"""-asm: how the generated code of each function changed."""
