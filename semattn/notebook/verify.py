"""`semattn verify`: are the committed numbers what this code computes?"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from semattn import cores, optional, source_hashes
from semattn.errors import SemattnError, check_count
from semattn.files import STUDY, user_path, write_text
from semattn.models.devices import choose
from semattn.notebook import execution
from semattn.progress import duration
from semattn.study import ledger, rechecks, records, verification
from semattn.study.lab import Lab
from semattn.study.recorded_runs import run
from semattn.study.results import LOGS, committed_seconds, config_of, logged
from semattn.study.store import spread
from semattn.study.verification import Check, dev_score, run_check


def verify(
    names: Sequence[str], device: str, out: Path, write_hashes: bool, jobs: int | None
) -> None:
    """Print each recorded value beside the new one. A disagreement is an error."""
    if names and write_hashes:
        raise SemattnError("--write-hashes goes with the sample, so it takes no notebook.")
    if write_hashes:
        optional.require("--write-hashes vouches for all the code, so it")
    if jobs is None:
        jobs = cores.available() if choose(device).type == "cpu" else 1
    check_count("jobs", jobs)
    if list(names) == ["configs"]:
        found = rechecks.recheck(user_path(out), device, jobs)
    else:
        found = _notebooks(names, device, jobs, user_path(out)) if names else _sample(device, jobs)
    checks: list[Check] = []
    for check in found:
        if not checks:
            print(f"\n{'':9}{'Recorded':>9}{'New':>9}{'Tolerance':>10}")
        checks.append(check)
        print(_line(check), flush=True)
    # A raised version has no record yet, and gets none until the hashes are written.
    judged = [check for check in checks if check.recorded is not None or not write_hashes]
    if differing := sum(not check.agrees for check in judged):
        raise SemattnError(f"{differing} of {len(judged)} values disagree with their records.")
    print(f"\nAll {len(judged)} values agree with their records.")
    if not names:
        execution.report_left_out("the checks of the transformers")
    elif list(names) == ["all"]:
        execution.report_left_out()
    if write_hashes:
        source_hashes.write()
        print(f"The hashes of this source are now in {source_hashes.FILE}.")


def _line(check: Check) -> str:
    if check.recorded is None:
        return f"{'NO RECORD':18}{check.new:9.4f}{'':10}  {check.what}"
    verdict = "agrees" if check.agrees else "DIFFERS"
    return f"{verdict:9}{check.recorded:9.4f}{check.new:9.4f}{check.tolerance:10.4f}  {check.what}"


def _sample(device: str, jobs: int) -> Iterator[Check]:
    print("Computing a sample of the records again. On two cores this takes up to ten minutes.")
    with tempfile.TemporaryDirectory() as folder:
        tasks = [partial(task, Lab(Path(folder), device)) for task in verification.sample()]
        for checks in spread(tasks, min(jobs, 4), None):
            yield from checks


def _notebooks(names: Sequence[str], device: str, jobs: int, out: Path) -> Iterator[Check]:
    """A check that was interrupted goes on, if it is given the same folder."""
    asked = execution.paths_of([] if list(names) == ["all"] else names)
    ours = execution.paths_of([])
    for path in set(asked) - set(ours):
        raise SemattnError(f"{path} is not one of the study's notebooks, so it has no records.")
    paths = [path for path in asked if "rerun" in execution.taken(path, {})[1]]
    if not paths or out.resolve() == STUDY:
        raise SemattnError("Name a notebook that computes results, and a folder of its own.")
    runs, evaluations = committed_seconds(*(path.stem for path in paths))
    print(
        f"Computing everything again, into {out}. Training runs: {len(runs)}. Evaluations: "
        f"{len(evaluations)}. By their records, that takes {duration(sum(runs + evaluations))} on "
        f"one thread. {jobs} can train at once.",
        flush=True,
    )
    if not (mark := out / ".started").exists():
        write_text(mark, str(time.time()))
    for path in paths:
        given = {"rerun": "true", "device": device, "jobs": str(jobs)}
        given = {name: given[name] for name in execution.taken(path, given)[0]}
        execution.run([str(path)], given, out, started=float(mark.read_text()))
        yield from _runs(path.stem, out)
        yield from _claims(path.stem, out)
    mark.unlink()


def _runs(notebook: str, out: Path) -> Iterator[Check]:
    log = out / LOGS / f"{notebook}.json"
    for _, about, record in logged(log, out / "data" / "results") if log.exists() else ():
        config = config_of(record)
        key = records.key_of(run.committed_identity({"config": config}))
        what = f"{about['name']}, seed {config.seed}: dev Pearson ({key})"
        yield run_check(what, config, dev_score(record["result"]))


def _claims(notebook: str, out: Path) -> Iterator[Check]:
    old, new = (rows[rows.notebook == notebook] for rows in map(ledger.read, (STUDY, out)))
    for before, now in zip(old.itertuples(), new.itertuples(), strict=True):
        yield Check(f"The claim {before.id}", before.ours, now.ours, before.tolerance + 1e-6)
