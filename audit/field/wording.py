"""What each stage of field evidence means, in words for the reader."""

from collections.abc import Sequence

from audit.field.result import Decision, Effect, Stage, Watched

SHOWS: dict[Stage, str] = {
    "retrospective": "Performance on cases that had already been recorded.",
    "silent": "Input availability, timing and behaviour on incoming cases.",
    "early_live": "How often people override the system, the work it adds, and how it fails.",
    "rollout": "Whether the watched events stay within their limits as use widens.",
    "comparative": "How outcomes differ between units with and without the intervention.",
}
CANNOT_ESTABLISH: dict[Stage, str] = {
    "retrospective": "Whether inputs arrive in time in practice, or any effect on decisions.",
    "silent": "Anything about users or outcomes, because nobody acted on the answers.",
    "early_live": "An unbiased benefit, because there is no comparison group.",
    "rollout": "Benefit, or safety from any harm that no rule watches.",
    "comparative": "The effect of another model version, interface, workflow or setting.",
}


def stage_reason(decision: Decision, rules: Sequence[Watched]) -> str:
    named = ", ".join(rule.event for rule in rules if rule.decision == decision)
    return {
        "stop": f"The rate is above its limit for {named}.",
        "hold": f"The rate could still lie on either side of its limit for {named}.",
        "widen": "Every watched rate is below its limit.",
    }[decision]


def effect_statement(effect: Effect) -> str:
    """Only a causal effect is worded as a change that the intervention made."""
    size = f"{effect.difference:+.3g}"
    if effect.interval is None:
        return f"The arms differ by {size}. Too few units vary to say whether that is chance."
    low, high = effect.interval
    size += f" (95% interval {low:+.3g} to {high:+.3g})"
    unclear = " The interval includes no difference." if low <= 0 <= high else ""
    if effect.causal:
        return (
            f"Assignment is declared random, so the effect of {effect.treated.name} on the "
            f"outcome is estimated at {size}.{unclear}"
        )
    if not effect.randomised:
        doubt = "assignment was not declared random, so the arms may differ in other ways"
    elif effect.unit is None:
        doubt = "the unit of allocation was not named, so the interval may be too narrow"
    else:
        doubt = "the outcomes lost to follow-up could change the conclusion"
    return (
        f"The outcome under {effect.treated.name} differs from {effect.control.name} by {size}."
        f"{unclear} This is an association: {doubt}."
    )
