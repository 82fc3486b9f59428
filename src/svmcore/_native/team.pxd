from svmcore._native.memory cimport Arena

# Does items first to last - 1 of a job, on the thread numbered `worker`.
ctypedef void (*Task)(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil

cdef struct Shared:
    Task task
    void* job
    Py_ssize_t n_items
    Py_ssize_t grain
    Py_ssize_t unclaimed
    Py_ssize_t unfinished
    Py_ssize_t closing
    Py_ssize_t alive

cdef struct Worker:
    Shared* shared
    int number
    Py_ssize_t asleep
    void* alarm


cdef class Team:
    cdef readonly int size
    cdef readonly double shared_seconds  # of the leader, in jobs that all threads took part in
    cdef int started
    cdef Shared* shared
    cdef Worker* workers
    cdef Arena arena
    cdef object check_cancel
    cdef double work_done
    cdef double next_poll

    cdef int run(self, Task task, void* job, Py_ssize_t n_items, double work) except -1 nogil
    cdef int spend(self, double work) except -1 nogil
    cdef int poll(self) except -1 with gil
    cdef int start(self) except -1 with gil
    cdef void wake(self) noexcept nogil
    cdef void close(self) noexcept nogil
