"""Leaving the Terraform engine, which a deploy does by itself and `deployment migrate` on request."""

from __future__ import annotations

from dabwright.deploy.deployment import Deployment
from dabwright.deploy.plan.guards import record_configuration
from dabwright.deploy.plan.planner import plan_deploy, require_supported
from dabwright.deploy.state.lock import Lock
from dabwright.model.bundle import Bundle


def asks_for_terraform(bundle: Bundle) -> bool:
    """That keeps a deploy from migrating the state, as it did in the official CLI."""
    engine = bundle.config.text("bundle", "engine") or bundle.environment.get("DATABRICKS_BUNDLE_ENGINE")
    return engine == "terraform"


def leave_terraform(deployment: Deployment, lock: Lock) -> None:
    store, hint = deployment.store, "run `databricks bundle deployment migrate`, and deploy once with it."
    require_supported(store.entries, deployment.handlers, hint)
    configured = [str(key) for key in store.entries if not key.part and deployment.is_configured(key)]
    if configured:
        planned = plan_deploy(deployment, configured, moves=False, adopts=False)
        for step in planned.steps.values():
            store.put(step.key, step.configured_entry)
        record_configuration(deployment, planned)
    store.leave_terraform(is_locked=lock.enabled)
