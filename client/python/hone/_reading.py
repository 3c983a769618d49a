"""From the protocol's messages to the package's results."""

from hone._errors import RefusedError
from hone._protocol import Message, enum_word, optional, seconds
from hone._results import Best, Job, Profile, Progress, Provenance, Trial


def read_profile(owner: Message, field: str = "profile") -> Profile | None:
    if (profile := optional(owner, field)) is None:
        return None
    return Profile(
        median_time=seconds(profile.median_time),
        avg_time=seconds(profile.avg_time),
        std_dev=seconds(profile.std_dev) if profile.HasField("std_dev") else None,
        min_time=seconds(profile.min_time),
        max_time=seconds(profile.max_time),
        sample_count=profile.sample_count,
        gflops=optional(profile, "gflops"),
        memory_bandwidth_gbps=optional(profile, "memory_bandwidth_gbps"),
        median_joules=profile.energy.median_joules if profile.HasField("energy") else None,
    )


def read_best(response: Message) -> Best:
    """From any message with a study and a best."""
    if not response.HasField("best"):
        raise RefusedError(response.failure)
    study, best = response.study, response.best
    speedup = optional(best.evidence, "speedup_over_default")
    return Best(
        workload=study.workload.name,
        sizes=dict(study.sizes),
        device=study.device.name,
        provenance=Provenance(enum_word(best, "provenance") if best.provenance else "trial"),
        checked=best.checked,
        strategy=best.strategy,
        params=dict(best.params),
        trial_id=optional(best, "trial_id"),
        profile=read_profile(best),
        live_profile=read_profile(best, "live_profile"),
        speedup_over_default=None if speedup is None else speedup.ratio,
    )


def read_trial(trial: Message) -> Trial:
    return Trial(
        id=trial.id,
        strategy=trial.strategy,
        params=dict(trial.params),
        status=enum_word(trial, "status"),
        detail=trial.detail,
        profile=read_profile(trial),
        samples=tuple(seconds(sample.time) for sample in trial.samples),
    )


def read_progress(progress: Message) -> Progress:
    return Progress(
        phase=enum_word(progress, "phase"),
        elapsed_time=seconds(progress.elapsed),
        new_trial_count=progress.new_trial_count,
        failed_trial_count=progress.failed_trial_count,
        leader=read_trial(progress.leader) if progress.HasField("leader") else None,
    )


def read_job(job: Message) -> Job:
    return Job(
        id=job.id,
        origin=enum_word(job, "origin"),
        state=enum_word(job, "state"),
        workload=job.workload_name,
        sizes=dict(job.study.sizes),
        device=job.device_name,
        new_trial_count=job.new_trial_count,
        detail=job.detail,
    )
