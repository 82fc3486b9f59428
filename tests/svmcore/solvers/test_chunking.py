from svmcore._solvers import chunking, smo


def test_chunks_stay_small_when_the_support_is(task, monkeypatch):
    sizes, solve_chunk = [], smo.run

    def spy(problem, start, limits):
        sizes.append(len(problem.y))
        return solve_chunk(problem, start, limits)

    monkeypatch.setattr(smo, "run", spy)
    monkeypatch.setattr(chunking, "MIN_NEW_ROWS", 100)
    book = task(2000, features=2, noise=0, C=100.0)
    assert book.gap(book.solve(solver="chunking").coef) <= 1e-3
    assert len(sizes) > 2
    assert max(sizes) < 500
