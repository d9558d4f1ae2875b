"""Every message of a topic, in order, whatever QoS its publishers have.

No single subscription hears what was latched, has losses resent, and matches every publisher. So
there are three, of which each keeps a publisher's order and may hear a copy of the same message.
"""

import heapq
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from pnpf_ros.core.obstacles import MAX_OBSTACLES
from pnpf_ros.ros.shell import Shell

DEPTH = 4 * MAX_OBSTACLES  # messages: each obstacle may be deleted and added twice between polls
# A publisher that one of these hears is heard by the later ones too, but less completely.
EVERY_QOS = (
    QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    QoSProfile(depth=DEPTH),
    QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT),
)


class Arrival(NamedTuple):
    """A serialized message, with its times in ns."""

    data: bytes
    sent: int
    received: int  # 0 where the middleware does not say
    publisher: bytes  # empty where rclpy does not say
    number: int  # the publisher's count, from 1; 0 where rclpy does not say, and for a repeat
    rank: int  # which subscription heard it


class Feed:
    """Messages that overtook a resent or latched one are given again after it."""

    def __init__(
        self, node: Shell, kind: type, topic: str, profiles: Sequence[QoSProfile] = EVERY_QOS
    ) -> None:
        self._inboxes = [node.inbox(kind, topic, qos, raw=True) for qos in profiles]
        self._ranks: OrderedDict[tuple[int, int], int] = OrderedDict()  # the best, of each message
        self._newest = self._repeat_until = 0
        self._merged: Iterator[Arrival] | None = None

    def __iter__(self) -> Iterator[Arrival]:
        """Yield what has arrived. After a `break`, the next loop goes on from there."""
        if self._merged is None:
            inboxes = map(_arrivals, self._inboxes, range(len(self._inboxes)))
            self._merged = heapq.merge(*inboxes, key=lambda arrival: arrival.sent)
        for arrival in self._merged:
            name = arrival.sent, arrival.number
            best = self._ranks.get(name, arrival.rank)
            if best < arrival.rank:
                continue
            self._ranks[name] = arrival.rank
            if len(self._ranks) > 2 * DEPTH:
                self._ranks.popitem(last=False)
            if best == arrival.rank:
                if arrival.sent < self._newest:
                    self._repeat_until = self._newest
                self._newest = max(self._newest, arrival.sent)
                yield arrival
            elif arrival.sent <= self._repeat_until:
                yield arrival._replace(number=0)
        self._merged = None


def _arrivals(inbox: Any, rank: int) -> Iterator[Arrival]:
    while True:
        with inbox.handle:
            taken = inbox.handle.take_message(inbox.msg_type, True)
        if not taken:
            return
        data, info = taken
        times = info["source_timestamp"], info["received_timestamp"]
        publisher = (info.get("publisher_gid") or {}).get("data", b"")
        yield Arrival(data, *times, publisher, info.get("publication_sequence_number") or 0, rank)
