"""The choice of instruction set, made at import, and the form of a kernel."""

import os


cdef extern from *:
    const char* __VERSION__
    const char* CYTHON_VERSION "__PYX_ABI_VERSION"
    bint CYTHON_COMPILING_IN_LIMITED_API

cdef const InstructionSet* _chosen = svmcore_instruction_set(0)


cdef const InstructionSet* chosen_set() noexcept:
    return _chosen


cdef dict LINKS = {
    "power": LINK_POWER,
    "tanh": LINK_TANH,
    "gaussian_dot": LINK_GAUSSIAN_DOT,
    "gaussian_distance": LINK_GAUSSIAN_DISTANCE,
    "exponential": LINK_EXPONENTIAL,
    "inverse_root": LINK_INVERSE_ROOT,
}


cdef Form read_form(object form) except *:
    """A `TileForm`, but for its centre."""
    return Form(<Link>LINKS[form.link], form.degree, form.sparse, 0, NULL, form.scale, form.bias)


def build():
    """The compilers that made this module, and the Python interface that it uses."""
    interface = "limited API" if CYTHON_COMPILING_IN_LIMITED_API else "full API"
    cython = CYTHON_VERSION.decode().replace("_", ".")
    return f"C compiler {__VERSION__.decode()}, Cython {cython}, {interface}"


def instruction_sets():
    """The instruction sets that this machine runs, slowest first."""
    names = []
    while svmcore_instruction_set(len(names)) != NULL:
        names.append(svmcore_instruction_set(len(names)).name.decode())
    return tuple(names)


def instruction_set():
    """The instruction set in use."""
    return _chosen.name.decode()


def use_instruction_set(name):
    """Use the best instruction set that this machine has, up to the one named."""
    global _chosen
    known = ("baseline", "avx2", "avx512")
    if name not in known:
        raise ValueError(f"SVMCORE_ISA must be one of {', '.join(known)}; got {name!r}.")
    _chosen = svmcore_instruction_set(min(known.index(name), len(instruction_sets()) - 1))


use_instruction_set(os.environ.get("SVMCORE_ISA", "").lower() or "avx512")
