"""Runs `cacherot report` on logs that a test has made."""
import json

from project import cacherot


def report(*logs, options=(), status=None):
    """The JSON form, of paths or of one synthetic log."""
    piped = [log.text() for log in logs if hasattr(log, "lines")]
    result = cacherot("report", *(["-"] if piped else logs), "--json", *options,
                      input="".join(piped))
    assert result.returncode in (0, 1, 2) if status is None else result.returncode == status
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def notes(found, kind):
    """The texts of one kind of note, on the files or on any machine."""
    lists = [found["notes"]] + [machine["notes"] for machine in found["machines"]]
    return [note["text"] for each in lists for note in each if note["kind"] == kind]


def refusal(*arguments, **options):
    result = cacherot(*arguments, **options)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr
