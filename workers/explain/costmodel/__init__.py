"""-costmodel: LLVM's code-size costs against the instructions that it really emits."""
