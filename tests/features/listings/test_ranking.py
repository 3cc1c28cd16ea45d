"""The sorts against values computed by Reddit's own code."""

import pytest

# ups, downs, Unix time, hot
HOT = [
    (1, 0, 1134028003, 0.0),
    (0, 0, 1700000000, 12577.1554889),
    (1, 0, 1700000000, 12577.1554889),
    (0, 1, 1700000000, 12577.1554889),
    (2, 0, 1700000000, 12577.4565189),
    (10, 0, 1700000000, 12578.1554889),
    (1, 0, 1700045000, 12578.1554889),
    (100, 10, 1700000000, 12579.1097314),
    (1, 11, 1700000000, 12576.1554889),
    (5000, 1200, 1767225600, 14074.6374947),
    (1, 0, 1767225600.5, 14071.0577222),
]
# ups, downs, controversy, best
SPLITS = [
    (0, 0, 0, 0),
    (1, 0, 0, 0.3784475),
    (0, 1, 0, 0),
    (0, 10, 0, 0),
    (1, 1, 2, 0.1642517),
    (2, 0, 0, 0.5490924),
    (10, 0, 0, 0.8589313),
    (10, 5, 3.8729833, 0.5012196),
    (5, 10, 3.8729833, 0.2007817),
    (100, 1, 1.0472327, 0.9674802),
    (100, 100, 200, 0.4548752),
    (400, 100, 4.7287080, 0.7761092),
    (1000, 900, 893.0550710, 0.5116194),
    (100000, 500, 1.0592801, 0.9947322),
]


async def test_the_formulas(stores):
    for *given, hot in HOT:
        found = await stores.db.fetchval("SELECT hot($1, $2, to_timestamp($3))", *given)
        assert found == pytest.approx(hot, abs=1e-8, rel=0)
    for ups, downs, *expected in SPLITS:
        found = await stores.db.fetchrow("SELECT controversy($1, $2), best($1, $2)", ups, downs)
        assert list(found) == pytest.approx(expected, abs=1e-6, rel=0)
    largest = (
        "SELECT hot($1, 0, now()), hot(0, $1, now()), controversy($1, $1), best($1, $1), rising($1, 0, $1)"
    )
    assert all(await stores.db.fetchrow(largest, 2**31 - 1))
