"""Many threads at once: enough to compete for the agent's slots, and more than it has."""

import re

from tests.harness import BOTH, OLDEST, Guest, GuestTest, Result, on
from tests.harness.targets import X86_6_1


class Threads(GuestTest):
    def assert_distinct(self, trace: Result) -> set[int]:
        """Gives the numbers of the threads whose calls were seen."""
        calls = trace.named("getpgid")
        numbers = {-call["args"]["pid"] for call in calls}
        self.assertEqual(len(numbers), len(calls))
        self.assertEqual(len({call["tid"] for call in calls}), len(calls))
        return numbers

    @on(*BOTH, OLDEST[0])
    def test_each_of_a_crowd_is_itself(self) -> None:
        trace = self.host.json("-e", "getpgid", "--", self.guest.program("crowd"), 600)
        self.assertEqual(self.assert_distinct(trace), set(range(1, 601)))

    @on(X86_6_1)
    def test_those_past_the_limit_are_counted(self) -> None:
        guest = Guest(self.target, ["-m", "256"])
        self.addCleanup(guest.shut_down)
        guest.sh("echo 10000 >/proc/sys/kernel/threads-max")
        limit = int(guest.sh("awk '/MemTotal/ { print $2 }' /proc/meminfo")) // 128
        host = self.new_host(["--target", guest.address()])
        trace = host.json("-e", "getpgid", "--", guest.program("crowd"), limit + 99)
        # The first thread has a place too.
        self.assertEqual(self.assert_distinct(trace), set(range(1, limit)))
        self.assertEqual(re.findall(r"(\d+) new threads were not traced", trace.stderr), ["100"])
