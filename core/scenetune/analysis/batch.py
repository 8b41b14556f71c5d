"""Many jobs at once, on this machine's cores or on a Dask cluster. A failure is a report, and stops no other job."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from scenetune.analysis.jobs import Job, Report, Watcher, run_job
from scenetune.analysis.outputs import STANDARD_OUTPUT
from scenetune.errors import ScenetuneError
from scenetune.scene.storage import with_model_paths
from scenetune.threads import thread_count
from scenetune.video import is_live, shown

_CONNECT_SECONDS = 10


def run_batch(jobs: Sequence[Job], watcher: Watcher | None = None) -> Generator[Report]:
    """Reports, as the jobs end. Live jobs all start at once; clips take turns, one for each core."""
    _check_outputs(jobs)
    watcher = watcher or Watcher()
    clips = ThreadPoolExecutor(thread_count(), thread_name_prefix="scenetune-clip")
    cameras = ThreadPoolExecutor(max(1, len(jobs)), thread_name_prefix="scenetune-camera")
    futures = [(cameras if is_live(job.source) else clips).submit(_attempt, job, watcher) for job in jobs]
    try:
        for future in as_completed(futures):
            yield future.result()
    except BaseException:
        watcher.stop.set()
        raise
    finally:
        clips.shutdown(cancel_futures=True)
        cameras.shutdown()


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Generator[Report]:
    """As `run_batch`. Workers need Scenetune and the same paths. Dask gives a lost worker's jobs to the others."""
    _check_outputs(jobs)
    if any(is_live(job.source) or job.output == STANDARD_OUTPUT for job in jobs):
        raise ScenetuneError("A cluster runs recordings into files. Run live sources and -o - without --scheduler.")
    try:
        import distributed
    except ImportError as error:
        raise ScenetuneError(
            "--scheduler needs Dask. Install Scenetune's dask extra, or run: pip install distributed"
        ) from error
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise ScenetuneError(
            f"No Dask scheduler answers at {shown(scheduler)}. Give the address that `dask scheduler` prints."
        ) from None
    with client:
        job_of = {client.submit(_attempt, _with_absolute_paths(job), pure=False): job for job in jobs}
        for future in distributed.as_completed(list(job_of), loop=client.loop):
            job = job_of.pop(future)
            try:
                yield replace(future.result(), output=job.output)
            except Exception as error:  # it killed worker after worker, or they lack Scenetune
                yield Report(job.name, job.output, fault=f"The cluster failed: {error!r:.300}. See the workers' logs.")


def _attempt(job: Job, watcher: Watcher | None = None) -> Report:
    try:
        if watcher and watcher.stop.is_set():
            raise ScenetuneError("It was stopped before it began. Run it again to resume.")
        return run_job(job, watcher)
    except BrokenPipeError:
        raise
    except ScenetuneError as error:
        return Report(job.name, job.output, fault=str(error))
    except Exception as error:
        cause = repr(error).replace(job.source, shown(job.source))
        return Report(job.name, job.output, fault=f"It failed unexpectedly: {cause}. Run it alone to see where.")


def _check_outputs(jobs: Sequence[Job]) -> None:
    taken = {path.resolve(): "an input" for job in jobs for path in job.inputs}
    for job in jobs:
        if job.output != STANDARD_OUTPUT:
            path = Path(job.output).resolve()
            if path in taken:
                raise ScenetuneError(f"The output {job.output} is also {taken[path]}. Choose other names.")
            taken[path] = "another source's output"


def _with_absolute_paths(job: Job) -> Job:
    """A worker has another current folder."""
    detections = job.detections
    if detections:
        detections = replace(
            detections, body=detections.body.absolute(), part=detections.part and detections.part.absolute()
        )
    return replace(
        job,
        source=str(Path(job.source).absolute()),
        output=str(Path(job.output).absolute()),
        scene=with_model_paths(job.scene, lambda model: str(Path(model).absolute())),
        detections=detections,
    )
