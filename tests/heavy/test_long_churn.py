"""The churn test at full length."""

from tests.durable import test_churn


class LongChurnTest(test_churn.ChurnTest):
    rounds = 100_000
