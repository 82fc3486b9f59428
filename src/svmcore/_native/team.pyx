"""The threads of one solve or one prediction.

They start when the work has shown itself large enough, and end before the call returns, so a
`fork` finds none. Work is counted in multiply-adds; a core does some 3e10 a second.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memset

from svmcore._native.memory cimport Arena


cdef extern from "pythread.h" nogil:
    enum: WAIT_LOCK
    void* PyThread_allocate_lock()
    void PyThread_free_lock(void* lock)
    int PyThread_acquire_lock(void* lock, int wait)
    void PyThread_release_lock(void* lock)
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)

cdef extern from "atomics.h" nogil:
    double seconds_now()
    void relax()
    void yield_core()
    Py_ssize_t shared_read(void* at)
    Py_ssize_t shared_swap(void* at, Py_ssize_t value)
    Py_ssize_t shared_add(void* at, Py_ssize_t value)


cdef double WORK_PER_CLAIM = 3e5
cdef double WORK_TO_SHARE = 1e6
cdef double WORK_TO_START_THREADS = 4e7
cdef double WORK_PER_POLL = 2e9

cdef enum:
    SPINS_BEFORE_YIELDING = 200
    SPINS_BEFORE_SLEEPING = 10000


cdef inline void wait_a_little(int spins) noexcept nogil:
    if spins < SPINS_BEFORE_YIELDING:
        relax()
    else:
        yield_core()


cdef void wait_for_zero(Py_ssize_t* counter) noexcept nogil:
    cdef int spins = 0
    while shared_read(counter) != 0:
        spins = min(spins + 1, <int>SPINS_BEFORE_YIELDING)
        wait_a_little(spins)


cdef void claim_all(Shared* shared, int worker) noexcept nogil:
    # The job is read only after a claim, and it does not change while a claim is unfinished.
    cdef Py_ssize_t first, claim = shared_add(&shared.unclaimed, -1)
    while claim >= 0:
        first = claim * shared.grain
        shared.task(shared.job, first, min(first + shared.grain, shared.n_items), worker)
        shared_add(&shared.unfinished, -1)
        claim = shared_add(&shared.unclaimed, -1)


cdef inline bint is_idle(Shared* shared) noexcept nogil:
    return shared_read(&shared.unclaimed) <= 0 and not shared_read(&shared.closing)


cdef void serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Shared* shared = worker.shared
    cdef int spins = 0
    while not shared_read(&shared.closing):
        if not is_idle(shared):
            claim_all(shared, worker.number)
            spins = 0
        elif spins < SPINS_BEFORE_SLEEPING:
            spins += 1
            wait_a_little(spins)
        else:
            # Whoever clears `asleep` owns the wake-up; if the leader did, it has rung the alarm.
            shared_swap(&worker.asleep, 1)
            if is_idle(shared) or not shared_swap(&worker.asleep, 0):
                PyThread_acquire_lock(worker.alarm, WAIT_LOCK)
            spins = 0
    shared_add(&shared.alive, -1)


cdef class Team:
    """The calling thread, which leads, and up to `size` - 1 others. `close` ends those."""

    def __init__(self, int size, check_cancel):
        self.size = size
        self.check_cancel = check_cancel
        self.next_poll = WORK_PER_POLL
        self.arena = Arena()
        self.shared = <Shared*>self.arena.take(sizeof(Shared))
        memset(self.shared, 0, sizeof(Shared))

    cdef int run(self, Task task, void* job, Py_ssize_t n_items, double work) except -1 nogil:
        """Do independent items, which come to `work` in all. No result may depend on the split."""
        cdef Shared* shared = self.shared
        cdef Py_ssize_t n_claims
        if self.size > 1 and self.workers == NULL and self.work_done + work > WORK_TO_START_THREADS:
            self.start()
        if self.started == 0 or n_items < 2 or work < WORK_TO_SHARE:
            task(job, 0, n_items, 0)
            return self.spend(work)
        self.shared_seconds -= seconds_now()
        shared.task, shared.job, shared.n_items = task, job, n_items
        shared.grain = 1 + <Py_ssize_t>(WORK_PER_CLAIM / work * n_items)
        n_claims = (n_items + shared.grain - 1) // shared.grain
        shared_swap(&shared.unfinished, n_claims)
        shared_swap(&shared.unclaimed, n_claims)
        self.wake()
        claim_all(shared, 0)
        wait_for_zero(&shared.unfinished)
        self.shared_seconds += seconds_now()
        return self.spend(work)

    cdef int spend(self, double work) except -1 nogil:
        """Count work, and now and then raise on Ctrl-C or cancellation."""
        self.work_done += work
        if self.work_done > self.next_poll:
            self.next_poll = self.work_done + WORK_PER_POLL
            self.poll()
        return 0

    cdef int poll(self) except -1 with gil:
        PyErr_CheckSignals()
        if self.check_cancel is not None:
            self.check_cancel()
        return 0

    cdef int start(self) except -1 with gil:
        """Start as many threads as the system gives: the results are the same with any number."""
        cdef Worker* worker
        self.shared.closing = 0
        self.workers = <Worker*>self.arena.take(self.size * sizeof(Worker))
        while self.started < self.size - 1:
            worker = &self.workers[self.started]
            worker[0] = Worker(self.shared, self.started + 1, 0, PyThread_allocate_lock())
            if worker.alarm == NULL:
                break
            PyThread_acquire_lock(worker.alarm, WAIT_LOCK)
            if <long>PyThread_start_new_thread(serve, worker) == -1:
                PyThread_free_lock(worker.alarm)
                break
            shared_add(&self.shared.alive, 1)
            self.started += 1
        return 0

    cdef void wake(self) noexcept nogil:
        cdef int i
        for i in range(self.started):
            if shared_swap(&self.workers[i].asleep, 0):
                PyThread_release_lock(self.workers[i].alarm)

    cdef void close(self) noexcept nogil:
        shared_swap(&self.shared.closing, 1)
        self.wake()
        wait_for_zero(&self.shared.alive)
        while self.started > 0:
            self.started -= 1
            PyThread_free_lock(self.workers[self.started].alarm)
        self.workers = NULL
