"""Letting other Python threads run during a loop, if it is long enough to repay the handover."""

from cpython.pystate cimport PyThreadState


cdef extern from "Python.h":
    PyThreadState* PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState*)


cdef inline PyThreadState* step_aside(double operations) noexcept:
    """Until `step_back`, touch nothing of Python's. A handover takes about 40 microseconds."""
    return PyEval_SaveThread() if operations > 1e5 else NULL


cdef inline void step_back(PyThreadState* state) noexcept:
    if state != NULL:
        PyEval_RestoreThread(state)
