"""A restricted agent's lookups."""

from tests.federation import test_plain
from tests.federation.standing import Table
from tests.policies.support import PolicyTest, deny, grant
from tests.server.support import wait_for


class RestrictedLookups(PolicyTest, test_plain.PlainTest):
    def test_what_is_hidden_is_not_sent_nor_shown_after_a_wait(self):
        site = self.directory()
        site.is_open.clear()
        self.start("--allow-remote", site.url)
        self.enact(grant(), deny("ppo:appliesToResource :a"))
        table = Table(self.ann, test_plain.EACH.replace("<E>", f"<{site.url}>"))
        self.publish(self.owner, *"abc")
        wait_for(lambda: site.asked)
        self.enact(grant(), deny("ppo:appliesToResource :a, :b"))
        site.is_open.set()
        table.becomes(("c", "C"))
        self.assertEqual(self.asked(site), ["b", "c"])
