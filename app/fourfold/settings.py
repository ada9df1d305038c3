"""The server's environment, read once."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
)
from pydantic_settings import NoDecode

from fourfold.limits import MIB, Limits

Port = Annotated[int, Field(ge=0, le=65535)]
# Of cgroups version 2 and 1. With no limit they hold "max", or a huge number.
MEMORY_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
# What a worker needs beside its one long job.
BESIDE_THE_JOB = 512 * MIB


class Settings(Limits):
    """How the server runs."""

    host: str = "127.0.0.1"
    own_port: Port | None = Field(None, validation_alias="FOURFOLD_PORT")
    platform_port: Port = Field(
        8080, validation_alias=AliasChoices("SAGEMAKER_BIND_TO_PORT", "AIP_HTTP_PORT", "PORT")
    )
    metrics_port: Port | None = Field(None, gt=0)
    workers: PositiveInt = 1
    root_path: str = ""
    vertex_health_route: str | None = Field(None, validation_alias="AIP_HEALTH_ROUTE")
    vertex_predict_route: str | None = Field(None, validation_alias="AIP_PREDICT_ROUTE")

    api_key: SecretStr | None = None
    cors_origins: Annotated[list[str], NoDecode] = Field(default_factory=list)

    max_work_bytes: PositiveInt = 1536 * MIB
    max_work_seconds: PositiveFloat = 30
    max_inflight_bytes: PositiveInt = 256 * MIB
    queue_seconds: float = Field(5, ge=0)
    upload_timeout_seconds: PositiveFloat = 10
    lame_duck_seconds: int = Field(0, ge=0, le=5)
    # A load balancer must be the one to close an idle connection. Google's waits 600 s.
    keep_alive_seconds: PositiveInt = 620

    @property
    def port(self) -> int:
        return self.platform_port if self.own_port is None else self.own_port

    @cached_property
    def limits(self) -> Limits:
        """These alone, to go to a job's process with each request."""
        return Limits.model_construct(**self.model_dump(include=set(Limits.model_fields)))

    @cached_property
    def job_bytes(self) -> int:
        """The limit on a job's memory. Past the container's, the whole server would be killed."""
        for file in () if "max_work_bytes" in self.model_fields_set else MEMORY_LIMITS:
            with suppress(OSError, ValueError):
                share = int(Path(file).read_text()) // self.workers
                return min(self.max_work_bytes, max(share - BESIDE_THE_JOB, share // 4))
        return self.max_work_bytes

    @field_validator("own_port", "metrics_port", mode="before")
    @classmethod
    def _not_a_service_link(cls, value: Any) -> Any:
        # Kubernetes sets FOURFOLD_PORT=tcp://… in every pod beside a Service named fourfold.
        return None if str(value).startswith("tcp://") else value

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, value: str) -> str:
        return f"/{value.strip('/')}".rstrip("/")

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _comma_separated(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [origin.rstrip("/") for origin in value.replace(",", " ").split()]
        return value
