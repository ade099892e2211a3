"""Which mutations wait for which."""

import pytest

from gateway.rules.order import Touched, must_wait

ANN, BOB = {"user": "ann"}, {"user": "bob"}


@pytest.mark.parametrize(
    ("later", "earlier", "waits"),
    [
        (Touched(["a"]), Touched(["a", "b"]), True),
        (Touched(["a"]), Touched(["b"]), False),
        (Touched(adds_to=ANN), Touched(adds_to=ANN), False),
        (Touched(adds_to=ANN), Touched(clears=ANN), True),
        (Touched(adds_to=ANN), Touched(clears=BOB), False),
        (Touched(adds_to=ANN), Touched(clears={"agent": "sales"}), True),
        (Touched(clears=ANN), Touched(adds_to=ANN), True),
        (Touched(adds_to=ANN), Touched(["a"], clears={}), True),
        (Touched(["a"], clears={}), Touched(adds_to=ANN), False),
        (Touched(), Touched(clears={}), False),
    ],
)
def test_a_mutation_waits_only_for_one_whose_order_could_matter(later, earlier, waits):
    assert must_wait(later, earlier) is waits
