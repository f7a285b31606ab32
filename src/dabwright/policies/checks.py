"""The checks of this package that a user may ignore or re-rate. A broken standard is not one of them."""

from dabwright.model.diagnostics import ERROR, RECOMMENDATION, WARNING, Check

POLICY_VIOLATION = Check("policy-violation", ERROR, "A cluster that its policy refuses.")
POLICY_DEFINITION = Check("policy-definition", ERROR, "A policy that is malformed, so clusters under it cannot start.")
POLICY_RULE = Check("policy-rule", WARNING, "A policy rule that names no attribute, or cannot work as written.")
POLICY_DEFAULTS = Check(
    "policy-defaults", WARNING, "A cluster that relies on policy defaults but lacks `apply_policy_default_values`."
)
POLICY_FIT = Check("policy-fit", WARNING, "A policy rule whose effect on this kind of cluster is in doubt.")
RUNTIME_ALIAS = Check("runtime-alias", WARNING, "An `auto:` runtime on a cluster. Only a policy can name one.")
UNMATCHED_NAME = Check("unmatched-name", WARNING, "A target or variable in `dabwright.yml` that the bundle lacks.")
EXPIRED_WAIVER = Check("expired-waiver", WARNING, "A waiver past its `until` date. It no longer applies.")
UNUSED_WAIVER = Check("unused-waiver", WARNING, "A waiver that excuses nothing.")
UNSCOPED_WAIVER = Check(
    "unscoped-waiver", RECOMMENDATION, "An inherited waiver that names no bundle, and no resource of this one."
)
