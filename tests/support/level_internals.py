"""The private names that the tests of levels use."""

from nlewrap.levels import _compiler, _level

compiler = _compiler


def code_of_each(sources):
    """What the compiler writes for each, or the text of its complaint, whatever is in the cache."""
    return [str(one) if isinstance(one, ValueError) else one.code for one in _compiler.compile_each(sources)]


def count_compiler_runs(monkeypatch):
    """Empties the cache. Returns a list that gets an entry for each run."""
    runs, run = [], _compiler._run
    _level._cache.clear()
    monkeypatch.setattr(_compiler, "_run", lambda folder, files: runs.append(files) or run(folder, files))
    return runs


def limit_cache(monkeypatch, count):
    monkeypatch.setattr(_level, "_MOST_CACHED", count)
