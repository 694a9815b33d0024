from scoring.exports.contents import as_iso


def test_both_databases_give_a_time_the_same_spelling():
    on_postgres, on_sqlite = "2026-03-01 09:30:06.75+00", "2026-03-01 09:30:06.750000"
    assert as_iso(on_postgres) == as_iso(on_sqlite) == "2026-03-01T09:30:06.750000Z"
    assert as_iso("2026-03-01 09:30:00+00") == "2026-03-01T09:30:00Z"
