"""Says whether more seeds or more subjects would narrow a score's interval."""

from collections.abc import Sequence

from audit.findings import Notes
from audit.metrics.scored import Scored
from audit.score.result import VarianceSplit
from audit.statistics.variance import readers, variance

_ADVICE = {
    "seeds": "Most of the uncertainty comes from the seeds. More seeds would narrow the interval.",
    "subjects": "Most of the uncertainty comes from the test data. More seeds would hardly help; "
    "more {units} would.",
    "both": "Seeds and test data both matter. More seeds would help a little, and more {units} "
    "would remove what seeds cannot.",
}


def split_variance(
    runs: Sequence[Scored], notes: Notes, *, trains: bool, grouped: bool, deterministic: bool
) -> VarianceSplit | None:
    varied = len(readers(runs)) > 1 or (trains and len(runs) > 1)
    spread = variance(runs) if varied else None
    if spread is None or not spread.total:
        if varied:
            reason, supply = "There is no variance to split.", "Add items from more subjects."
        elif deterministic:
            reason = "Another seed gave the same predictions, so the interval covers only the data."
            supply = "If training is random, seed it from `$BENCHVET_SEED`."
        elif trains:
            reason = (
                "It was trained with one seed, so the interval leaves out the luck of training."
            )
            supply = "List three or more `seeds`."
        else:
            reason = "It was not trained again, so the interval leaves out the luck of training."
            supply = "Set `trains: true` and list three or more `seeds`."
        notes.skip("score.variance", reason, supply)
        return None
    seeds = spread.seeds[0][0]
    share = seeds / spread.total
    more = "seeds" if share > 0.5 else "both" if share > 0.2 else "subjects"
    return VarianceSplit(
        seeds=seeds,
        data=spread.data,
        seed_share=share,
        seed_deviation=(seeds * len(runs)) ** 0.5,
        more=more,
        advice=_ADVICE[more].format(units="subjects" if grouped else "items"),
    )
