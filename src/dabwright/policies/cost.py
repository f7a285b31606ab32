"""A cluster's size, DBUs and cost per hour, from dated list prices and the user's own. Unknown stays None."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any, NamedTuple

from dabwright.model.bundle import Bundle
from dabwright.model.clouds import cloud_of_node_type
from dabwright.model.plain_data import JsonObject
from dabwright.model.references import (
    key_with_id,
)
from dabwright.policies.effective import EffectiveCluster

# What a workspace assumes when a cluster does not say: the availability, and how many nodes are on demand first.
_MARKET_DEFAULTS = {"aws": ("SPOT_WITH_FALLBACK", 0), "azure": ("ON_DEMAND", 1), "gcp": ("ON_DEMAND", 1)}


class Span(NamedTuple):
    least: float
    most: float


class NodeType(NamedTuple):
    name: str
    cloud: str | None = None
    cores: float | None = None
    memory_gb: float | None = None
    dbu_per_hour: float | None = None
    on_demand: float | None = None  # The price of the virtual machine for an hour.
    spot: float | None = None


class Market(NamedTuple):
    """How a cluster's machines are bought."""

    first_on_demand: int | None  # The driver counts first. None means that all are on demand.
    fallback: bool = False

    def spot_nodes(self, workers: float) -> int:
        return 0 if self.first_on_demand is None else max(0, int(workers) + 1 - self.first_on_demand)


class Estimate(NamedTuple):
    driver: NodeType
    worker: NodeType
    workers: Span | None
    market: Market | None
    photon: bool
    dbus: Span | None
    cost: Span | None
    unknown: str  # Why there is no cost.


class Pricing:
    """List prices, under the `prices` section of a bundle's settings."""

    def __init__(self, bundle: Bundle | None = None) -> None:
        self._bundle = bundle
        self._own: JsonObject = (bundle and bundle.settings.read("prices")) or {}
        self.tier: str = self._own.get("tier", "premium")

    @property
    def overridden(self) -> bool:
        return bool(self._own.keys() - {"tier"})

    def node_type(self, name: str) -> NodeType:
        clouds = list_prices()["clouds"]
        cloud = next((cloud for cloud, facts in clouds.items() if name in facts["node_types"]), None)
        facts = clouds[cloud]["node_types"][name] if cloud else ()
        listed = NodeType(name, cloud or cloud_of_node_type(name), *facts)
        node = listed._replace(**self._own.get("node_types", {}).get(name, {}))
        if node.spot is None and node.on_demand is not None and "spot_discount" in self._own:
            return node._replace(spot=node.on_demand * (1 - self._own["spot_discount"]))
        return node

    def base_dbus(self, cluster: JsonObject) -> Span | None:
        """DBUs an hour without Photon, as a policy counts them."""
        return _dbus(*self._nodes(cluster), _workers(cluster))

    def photon_factor(self, cluster: JsonObject, cluster_type: str) -> float | None:
        if not _uses_photon(cluster):
            return 1
        cloud = self._nodes(cluster)[1].cloud
        factors = list_prices()["clouds"][cloud]["photon"] if cloud else {}
        return factors.get("all_purpose" if cluster_type == "all-purpose" else "automated")

    def estimate(self, effective: EffectiveCluster) -> Estimate:
        cluster, workload = self._as_launched(effective)
        driver, worker = self._nodes(cluster)
        workers, market = _workers(cluster), _market(cluster, worker.cloud)
        dbus, factor = _dbus(driver, worker, workers), self.photon_factor(cluster, effective.cluster.type)
        dbus = Span(round(dbus.least * factor, 4), round(dbus.most * factor, 4)) if dbus and factor else None
        price = self._dbu_price(worker.cloud, workload)
        cost = None
        unknown = _why_unknown(driver, worker, workers, price)
        if effective.policy_unknown and not (worker.name and workers and workers.most):
            unknown, workers, dbus = "its policy is not known, and may set its size", None, None
        if not unknown and workers and dbus and price is not None:
            cost = _cost(driver, worker, workers, market or Market(None), Span(dbus.least * price, dbus.most * price))
        return Estimate(driver, worker, workers, market, _uses_photon(cluster), dbus, cost, unknown)

    def _as_launched(self, effective: EffectiveCluster) -> tuple[JsonObject, str]:
        """The cluster with what its pipeline and its pools decide, and the kind of DBU that it uses."""
        cluster, owner = dict(effective.plain), effective.cluster.resource.node
        for prefix in ("", "driver_"):
            key = key_with_id(cluster.get(f"{prefix}instance_pool_id"), "instance_pools", "instance_pool_id")
            pool = self._bundle and self._bundle.config.get("resources", "instance_pools", key)
            if pool and pool.text("node_type_id"):
                cluster[f"{prefix}node_type_id"] = pool.text("node_type_id")
        if effective.cluster.type != "dlt":
            return cluster, "jobs" if effective.cluster.type == "job" else "all_purpose"
        if owner.read("photon"):
            cluster["runtime_engine"] = "PHOTON"
        if not {"num_workers", "autoscale"} & cluster.keys():
            cluster["num_workers"] = None  # The pipeline service chooses.
        return cluster, f"pipelines_{(owner.text('edition') or 'advanced').lower()}"

    def _nodes(self, cluster: JsonObject) -> tuple[NodeType, NodeType]:
        worker = str(cluster.get("node_type_id", ""))
        own_pool = cluster.get("driver_instance_pool_id") not in (None, cluster.get("instance_pool_id"))
        driver = str(cluster.get("driver_node_type_id", "" if own_pool else worker))
        return self.node_type(driver), self.node_type(worker)

    def _dbu_price(self, cloud: str | None, workload: str) -> float | None:
        listed = list_prices()["clouds"][cloud]["dbu"].get(self.tier, {}) if cloud else {}
        price: float | None = self._own.get("dbu", {}).get(workload, listed.get(workload))
        return price


@cache
def list_prices() -> Any:
    with open(os.path.join(os.path.dirname(__file__), "list_prices.json"), "rb") as stream:
        return json.load(stream)


def _uses_photon(cluster: JsonObject) -> bool:
    engine = cluster.get("runtime_engine")
    return engine == "PHOTON" or (engine != "STANDARD" and "-photon-" in str(cluster.get("spark_version")))


def _workers(cluster: JsonObject) -> Span | None:
    scale, fixed = cluster.get("autoscale"), cluster.get("num_workers", 0)
    ends: tuple[Any, Any] = (
        (scale.get("min_workers", 0), scale.get("max_workers")) if type(scale) is dict else (fixed, fixed)
    )
    return Span(*ends) if all(type(end) is int and end >= 0 for end in ends) else None


def _market(cluster: JsonObject, cloud: str | None) -> Market | None:
    """None if a pool decides, or the cloud is not known."""
    cloud = cloud or next((name for name in _MARKET_DEFAULTS if f"{name}_attributes" in cluster), None)
    if cloud is None or "instance_pool_id" in cluster:
        return None
    attributes, (availability, first) = cluster.get(f"{cloud}_attributes") or {}, _MARKET_DEFAULTS[cloud]
    if type(attributes) is not dict:
        return None
    if attributes.get("use_preemptible_executors"):
        availability = "PREEMPTIBLE"
    availability, first = str(attributes.get("availability", availability)), attributes.get("first_on_demand", first)
    if type(first) is not int or "${" in availability:
        return None
    return Market(None) if availability.startswith("ON_DEMAND") else Market(first, "FALLBACK" in availability)


def _dbus(driver: NodeType, worker: NodeType, workers: Span | None) -> Span | None:
    if workers is None or driver.dbu_per_hour is None or (workers.most and worker.dbu_per_hour is None):
        return None
    return Span(*(round(driver.dbu_per_hour + count * (worker.dbu_per_hour or 0), 4) for count in workers))


def _why_unknown(driver: NodeType, worker: NodeType, workers: Span | None, dbu_price: float | None) -> str:
    for node in (worker, driver):
        if node.cloud is None:
            return "its node type is not known"
        if node.dbu_per_hour is None or node.on_demand is None:
            return f"no price is known for {node.name}"
    if workers is None:
        return "its number of workers is not known"
    return "no DBU price is known for its tier" if dbu_price is None else ""


def _cost(driver: NodeType, worker: NodeType, workers: Span, market: Market, for_dbus: Span) -> Span:
    """At most, every spot node that can fall back has done so. Without a spot price, on demand stands in."""

    def machines(count: float, spot_nodes: int) -> float:
        spot_workers = min(spot_nodes, count)
        return (
            _price(driver, spot=spot_nodes > count)
            + spot_workers * _price(worker, spot=True)
            + (count - spot_workers) * _price(worker, spot=False)
        )

    least = machines(workers.least, market.spot_nodes(workers.least))
    most = machines(workers.most, 0 if market.fallback else market.spot_nodes(workers.most))
    return Span(round(for_dbus.least + least, 4), round(for_dbus.most + most, 4))


def _price(node: NodeType, *, spot: bool) -> float:
    return node.spot if spot and node.spot is not None else node.on_demand or 0
