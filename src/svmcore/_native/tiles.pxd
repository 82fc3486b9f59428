from libc.stdint cimport int32_t


cdef extern from "tiles.h" nogil:
    enum:
        PANEL
        CHUNK
        STAGED_MARGIN
        MAX_WORKING_SET

    ctypedef enum Link:
        LINK_POWER
        LINK_TANH
        LINK_GAUSSIAN_DOT
        LINK_GAUSSIAN_DISTANCE
        LINK_EXPONENTIAL
        LINK_INVERSE_ROOT

    ctypedef struct Form:
        Link link
        int degree
        bint sparse
        Py_ssize_t n_features
        const double* centre
        double scale
        double bias

    ctypedef struct Extremes:
        double top
        double bottom
        double size

    ctypedef struct Routines:
        size_t real_size
        size_t (*stage)(const Form*, const double*, void*) noexcept nogil
        void (*pack)(const Form*, const void**, int, void*) noexcept nogil
        void (*evaluate)(
            const Form*, const void**, int, const void*, int, void**, Py_ssize_t
        ) noexcept nogil
        void (*link)(const Form*, const double*, Py_ssize_t, void*) noexcept nogil
        void (*combine)(
            const void**, const double*, int, Py_ssize_t, Py_ssize_t, double*
        ) noexcept nogil
        void (*pick)(const void*, const int32_t*, int, void*) noexcept nogil
        int (*step_and_select)(
            void*, const void*, const void*, const void*, double, int
        ) noexcept nogil
        int (*select_partner)(
            const void*, const void*, const void*, const void*, double, double, double, int, double*
        ) noexcept nogil
        Extremes (*survey)(const void*, const void*, const void*, Py_ssize_t) noexcept nogil
        Py_ssize_t (*sift)(
            const void*, const void*, double, double, double, Py_ssize_t, int32_t*
        ) noexcept nogil

    ctypedef struct InstructionSet:
        const char* name
        const Routines* float32
        const Routines* float64

    const InstructionSet* svmcore_instruction_set(int rank)


cdef const InstructionSet* chosen_set() noexcept
cdef Form read_form(object form) except *


cdef inline Py_ssize_t count_panels(Py_ssize_t count) noexcept nogil:
    return (count + PANEL - 1) // PANEL


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return count_panels(count) * PANEL


cdef inline double read_real(const void* reals, Py_ssize_t at, size_t size) noexcept nogil:
    return (<const float*>reals)[at] if size == 4 else (<const double*>reals)[at]


cdef inline void write_real(void* reals, Py_ssize_t at, size_t size, double value) noexcept nogil:
    if size == 4:
        (<float*>reals)[at] = <float>value
    else:
        (<double*>reals)[at] = value
