"""The jobs that a request may see and steer, for pages and the API alike."""

from django.shortcuts import get_object_or_404

from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job


def job_of(request: ProjectRequest, pk: int) -> Job:
    return get_object_or_404(request.project.jobs, pk=pk)


def job_to_steer(request: ProjectRequest, pk: int) -> Job:
    """Researchers steer training and exports; other jobs may publish or pay."""
    job = job_of(request, pk)
    if job.queue != Job.TRAINING:
        require_role(request, Role.REQUESTER)
    return job
