"""The shell that is a container's first process, around the command that it runs.

It ends the run shortly after its time limit, for when benchvet and its watchdog are both gone.
And it tells a kill for memory from a chosen exit status: with cgroup v2, engines often miss the
kernel's notice, so after a failure it adds the kernel's own count of such kills to the log.
"""

import math
import re
from dataclasses import replace

from harness.runners.interface import Ending, Job

GRACE_SECONDS = 3

_SCRIPT = """(sleep $1 && kill -9 -1) >/dev/null 2>&1 &
/bin/sh -c "$0" && exit; status=$?
for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
    [ -r $file ] && while read name count; do
        [ "$name" = oom_kill ] && echo "benchvet-oom-kills $count"
    done <$file
done
exit $status"""
_COUNT = re.compile(r"benchvet-oom-kills (\d{1,9})\n")


def wrap(job: Job) -> list[str]:
    seconds = math.ceil(job.limits.timeout) + GRACE_SECONDS
    return ["/bin/sh", "-c", _SCRIPT, job.command, str(seconds)]


def with_cause(job: Job, ending: Ending) -> Ending:
    counts = _COUNT.findall(ending.log)
    overran = ending.status == 137 and ending.seconds > job.limits.timeout
    return replace(
        ending,
        status=None if overran else ending.status,
        log=_COUNT.sub("", ending.log),
        out_of_memory=ending.out_of_memory or any(map(int, counts)),
        # With no count, the shell that reads it may have been killed too.
        killed=ending.status == 137 and not counts,
    )
