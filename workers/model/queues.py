"""The Celery configuration that the server and the runners share.

The server sends RUN_JOB_TASK with one argument, the job's id (an int), to the queue of a pool.
A message is only a nudge. It may be lost or doubled, and the claim decides who runs the job.

    celery = Celery("benchbot")
    celery.conf.update(celery_config(settings.broker_url, settings.data_dir))
"""

from pathlib import Path
from typing import Any

RUN_JOB_TASK = "benchbot.run_job"


def queue_name(pool: str) -> str:
    return f"benchbot.{pool}"


def celery_config(broker_url: str | None, data_dir: Path) -> dict[str, Any]:
    """With no broker, messages pass through a SQLite file, so both sides need the same `data_dir`."""
    common = {
        "accept_content": ["json"],
        "task_serializer": "json",
        "task_ignore_result": True,
        # A late acknowledgement would start a long job again after the visibility timeout.
        "task_acks_late": False,
        "worker_prefetch_multiplier": 1,
        # Whoever can write to the broker must not be able to command the workers.
        "worker_enable_remote_control": False,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
    }
    if broker_url:
        # Left to itself, kombu accepts any certificate.
        if broker_url.startswith("rediss:") and "ssl_cert_reqs=" not in broker_url:
            broker_url += f"{'&' if '?' in broker_url else '?'}ssl_cert_reqs=required"
        return common | {
            "broker_url": broker_url,
            "worker_disable_prefetch": True,
            "broker_transport_options": {"socket_timeout": 10, "socket_connect_timeout": 5},
        }
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return common | {
        "broker_url": f"sqlite:///{data_dir.resolve() / 'queue.sqlite'}",
        "broker_transport": "workers.model.local_transport:Transport",
    }
